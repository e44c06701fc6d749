/*
 * The view holders: who held each lock while others waited, and where they unlocked it. The view
 * lock_threads has the same rows, followed by those of the threads that waited.
 */
#include "views/waits/blame.h"
#include "views/waits/waits.h"

#define ROW struct wait_row

static void add_holders(const struct store *store, const struct query *query,
			const struct purposes *purposes, struct table *table)
{
	struct blame blame;
	table->failed |= !blame_gather(store, query, purposes, &blame);
	TABLE_MARK_ESTIMATED(table, waits_are_estimated(store, query, table) || blame.estimated,
			     AT(wait_ns), AT(share_pct));
	VEC_EACH(total, &blame.holders.list) {
		if (table->failed || !table_has_room(table, query->limit))
			continue;
		ROW row = wait_totals_row(&blame.holders, total, table);
		row.task.pid = total->process->def.pid;
		row.task.tid = total->tid;
		row.waits = UNKNOWN;
		row.share_pct = blame_share_pct(&blame, total);
		row.relation = "holder";
		row.is_holder = true;
		table_add_row(table, &row);
	}
	wait_totals_note_borrowed(&blame.holders, table);
	if (blame.has_readers)
		table_note(table, "Readers share the blame equally. All but the last to unlock are "
				  "recognised by their stacks, so that is an estimate.");
	if (blame.waited_ns - blame.blamed_ns > blame.waited_ns / 10)
		table_note(table,
			   "%s of %s of waiting is blamed on nobody: the lock was being handed "
			   "over, or its holder was not seen.",
			   format_duration(blame.waited_ns - blame.blamed_ns).text,
			   format_duration(blame.waited_ns).text);
	blame_free(&blame);
}

static void run(const struct store *store, const struct query *query, struct table *table)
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
	SCOPED(purposes_free) struct purposes *purposes = purposes_find(store, query);
	add_holders(store, query, purposes, table);
}

static void run_lock_threads(const struct store *store, const struct query *query,
			     struct table *table)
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
	SCOPED(purposes_free) struct purposes *purposes = purposes_find(store, query);
	add_holders(store, &any_holder, purposes, table);
	waits_add_rows(store, query, purposes, PURPOSE_LOCK, table);

	/* A lock without an address is chosen by its name. */
	ROW *kept = table->rows;
	EACH_ROW(const ROW, row, table)
		if (!query->function || strcmp(text_or_empty(row->object), query->function) == 0)
			*kept++ = *row;
	table->row_count = (size_t)(kept - (ROW *)table->rows);
}

const struct view view_lock_threads = { "lock_threads", "",
					FILTER_TASKS | FILTER_CODE | FILTER_OBJECTS, ROLES_OF_WAITS,
					.run = run_lock_threads };

const struct view view_holders = {
	"holders", "Who held each lock while others waited, and where they unlocked it",
	FILTER_TASKS | FILTER_CODE | FILTER_OBJECTS, ROLES_OF_WAITS, .run = run
};
