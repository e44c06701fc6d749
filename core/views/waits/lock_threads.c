/* The holders and then the waiters of the chosen locks, in one table. */
#include "query/waiting.h"

static void put_parties(const struct table *from, const char *party, const char *figure,
			struct table *table)
{
	static const char *const names[] = { "tid", "comm", "site", "line", "stack", "waits" };
	double whole_ns = 0;
	for (size_t row = 0; row < table_rows(from); row++)
		whole_ns += table_value(from, row, figure);
	for (size_t row = 0; row < table_rows(from); row++) {
		table_put_text(table, party);
		for (size_t i = 0; i < COUNT_OF(names); i++)
			table_put_copy(table, from, row, table_column(from, names[i]));
		table_put_copy(table, from, row, table_column(from, figure));
		table_put_real(table, table_column(from, "share_pct") >= 0
					      ? table_value(from, row, "share_pct")
					      : 100 * table_value(from, row, figure) / whole_ns);
	}
	if (table_is_estimated(from, figure)) {
		table_mark_estimated(table, "wait_ns");
		table_mark_estimated(table, "share_pct");
	}
	VEC_EACH(note, &from->notes)
		table_note(table, "%s", *note);
}

static int run(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		{ "party", COLUMN_TEXT, 0 },        { "tid", COLUMN_INTEGER, 0 },
		{ "comm", COLUMN_TEXT, 0 },         { "site", COLUMN_TEXT, 0 },
		{ "line", COLUMN_TEXT, 0 },         { "stack", COLUMN_TEXT, COLUMN_FOR_SCRIPTS },
		{ "waits", COLUMN_INTEGER, 0 },     { "wait_ns", COLUMN_DURATION, 0 },
		{ "share_pct", COLUMN_PERCENT, 0 },
	};
	table_add_columns(table, columns, COUNT_OF(columns));
	struct query any_holder = *query;
	any_holder.filter.task_count = 0;
	struct table holders = { 0 };
	struct table waiters = { 0 };
	int err = view_holders.run(store, &any_holder, &holders);
	if (!err)
		err = waits_tabulate(store, query, WAITS_LOCK, &waiters);
	table->failed |= holders.failed || waiters.failed;
	if (!err && !table->failed) {
		put_parties(&holders, "holder", "blamed_ns", table);
		put_parties(&waiters, "waiter", "wait_ns", table);
	}
	table_free(&holders);
	table_free(&waiters);
	return err;
}

const struct view view_parties = { "parties", "", FILTER_TASKS | FILTER_CODE | FILTER_OBJECTS,
				   ROLES_OF_WAITS, run };
