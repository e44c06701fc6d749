/* What is known of the machine and the run. */
#include "query/query.h"

static int run(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = { { "fact", COLUMN_TEXT, 0 },
						 { "value", COLUMN_TEXT, 0 } };
	(void)query;
	table_add_columns(table, columns, COUNT_OF(columns));
	VEC_EACH(fact, &store->facts) {
		table_put_text(table, store_string(store, fact->key));
		table_put_text(table, store_string(store, fact->value));
	}
	return 0;
}

const struct view view_facts = { "facts", "The machine, the command and the settings of the run", 0,
				 NULL, run };
