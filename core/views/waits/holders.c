#include "views/waits/holders.h"

#include "query/waiting.h"
#include "views/waits/blame.h"

#define ROW struct wait_row

int holders_add_rows(const struct store *store, const struct query *query, struct table *table)
{
	struct blame blame;
	int err = blame_gather(store, query, &blame);
	TABLE_MARK_ESTIMATED(table, waits_are_estimated(store, query, table) || blame.estimated,
			     AT(wait_ns), AT(share_pct));
	VEC_EACH(total, &blame.holders.list) {
		if (err || !table_has_room(table, query->limit))
			continue;
		ROW row = wait_totals_row(&blame.holders, total, table);
		row.task.pid = total->process->def.pid;
		row.task.tid = total->tid;
		row.waits = UNKNOWN;
		row.share_pct = blame_share_pct(&blame, total);
		row.is_holder = true;
		table_add_row(table, &row);
	}
	wait_totals_note_borrowed(&blame.holders, table);
	if (blame.waited_ns - blame.blamed_ns > blame.waited_ns / 10)
		table_note(table,
			   "%s of %s of waiting is blamed on nobody: the lock was being handed "
			   "over, or its holder was not seen.",
			   format_duration(blame.waited_ns - blame.blamed_ns).text,
			   format_duration(blame.waited_ns).text);
	blame_free(&blame);
	return err;
}

static int run(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		NAMED_COLUMN("pid", task.pid, INTEGER, COLUMN_KEY | COLUMN_TASK_ID),
		COLUMN(object, TEXT, COLUMN_KEY | COLUMN_WIDE),
		NAMED_COLUMN("tid", task.tid, INTEGER, COLUMN_KEY | COLUMN_TASK_ID),
		NAMED_COLUMN("comm", task.comm, TEXT, COLUMN_KEY),
		COLUMN(site, TEXT, COLUMN_KEY | COLUMN_WIDE),
		NAMED_COLUMN("blamed_ns", wait_ns, DURATION),
		COLUMN(share_pct, PERCENT),
		STACK_COLUMNS,
	};
	TABLE_ADD_COLUMNS(table, columns);
	return holders_add_rows(store, query, table);
}

const struct view view_holders = {
	"holders", "Who held each lock while others waited, and where they unlocked it",
	FILTER_TASKS | FILTER_CODE | FILTER_OBJECTS, ROLES_OF_WAITS, .run = run
};
