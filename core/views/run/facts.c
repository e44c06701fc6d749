/* The view facts: what is known about the machine and the run. */
#include "views/views.h"

struct fact_row {
	const char *fact, *value;
};
#define ROW struct fact_row

static void run(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = { COLUMN(fact, TEXT), COLUMN(value, TEXT) };
	(void)query;
	TABLE_ADD_COLUMNS(table, columns);
	VEC_EACH(fact, &store->facts)
		TABLE_ADD(table, store_string(store, fact->key), store_string(store, fact->value));
}

const struct view view_facts = { "facts", "The machine, the command and the settings of the run",
				 .run = run };
