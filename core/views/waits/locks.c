/* The view locks: the mutexes and read-write locks that threads had to wait for. */
#include "views/waits/blame.h"

#define ROW struct wait_row

static const struct column columns[] = {
	NAMED_COLUMN("pid", task.pid, INTEGER, COLUMN_KEY | COLUMN_TASK_ID),
	COLUMN(object, TEXT, COLUMN_KEY | COLUMN_WIDE),
	COLUMN(address, TEXT, COLUMN_KEY),
	COLUMN(kind, TEXT, COLUMN_KEY),
	WAIT_COLUMNS,
	COLUMN(holder_tid, INTEGER, COLUMN_FOR_SCRIPTS | COLUMN_REFERENCE),
	COLUMN(holder, TEXT),
	NAMED_COLUMN("holder_pct", share_pct, PERCENT),
	COLUMN(holder_site, TEXT, COLUMN_FOR_SCRIPTS),
};

static bool add_wait(void *user, const struct wait *wait)
{
	struct wait_totals *locks = user;
	const struct task *process = wait->track->task->process;
	struct wait_total total = wait_total_of(wait);
	total.process = process;
	total.group = total.subject =
		lock_identity(locks->reader.store, process, total.address, wait->from_ns);
	return wait_totals_add(locks, &total);
}

static void run(const struct store *store, const struct query *query, struct table *table)
{
	TABLE_ADD_COLUMNS(table, columns);
	wait_table_mark_figures(store, query, table);
	/* The filter on threads chooses the waiters here, and any thread may be their holder. */
	struct query any_holder = *query;
	any_holder.filter = (struct filter){ .wait_objects = query->filter.wait_objects };
	SCOPED(wait_totals_free)
	struct wait_totals locks = { .reader = { store, &any_holder, .effort = EFFORT_NONE } };
	struct blame blame;
	table->failed |= !blame_gather(store, &any_holder, &blame) ||
			 !waits_visit(store, query, WAITS_LOCK, add_wait, &locks) ||
			 !wait_totals_by_site(&locks);
	TABLE_MARK_ESTIMATED(table, blame.estimated, AT(share_pct));
	VEC_EACH(lock, &locks.list) {
		if (table->failed || !table_has_room(table, query->limit))
			continue;
		const struct wait_total *holder =
			wait_totals_longest(&blame.holders, lock->subject);
		ROW row = wait_totals_row(&locks, lock, table);
		row.task.pid = lock->process->def.pid;
		if (holder) {
			row.holder_tid = holder->tid;
			row.holder = holder->thread ? holder->thread->def.name : NULL;
			if (holder->stack)
				row.holder_site =
					function_of(&blame.holders.reader, holder->site)->symbol;
			row.share_pct = blame_share_pct(&blame, holder);
		}
		table_add_row(table, &row);
	}
	blame_free(&blame);
}

const struct view view_locks = { "locks",
				 "The locks that threads waited for, each with its worst holder",
				 FILTER_TASKS | FILTER_OBJECTS, ROLES_OF_WAITS, .run = run };
