/* The view lock_threads: the holders of the chosen locks and then their waiters, in one table. */
#include "query/waiting.h"
#include "views/waits/holders.h"
#include "views/waits/waits.h"

#define ROW struct wait_row

static int run(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		COLUMN(relation, TEXT),
		NAMED_COLUMN("tid", task.tid, INTEGER, COLUMN_KEY | COLUMN_TASK_ID),
		NAMED_COLUMN("comm", task.comm, TEXT, COLUMN_KEY),
		COLUMN(site, TEXT, COLUMN_KEY),
		COLUMN(line, TEXT, COLUMN_KEY),
		COLUMN(stack, TEXT, COLUMN_FOR_SCRIPTS),
		COLUMN(waits, INTEGER),
		COLUMN(wait_ns, DURATION),
		COLUMN(share_pct, PERCENT),
	};
	TABLE_ADD_COLUMNS(table, columns);
	struct query any_holder = *query;
	any_holder.filter.task_count = 0;
	int err = holders_add_rows(store, &any_holder, table);
	if (!err)
		err = waits_add_rows(store, query, WAITS_LOCK, table);
	EACH_ROW(ROW, row, table)
		row->relation = row->is_holder ? "holder" : "waiter";
	return err;
}

const struct view view_lock_threads = { "lock_threads", "",
					FILTER_TASKS | FILTER_CODE | FILTER_OBJECTS, ROLES_OF_WAITS,
					.run = run };
