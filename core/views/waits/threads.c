#include "views/waits/threads.h"

#include "query/losses.h"
#include "query/thread_times.h"
#include "query/tracks.h"
#include "views/waits/wait_totals.h"

#define ROW struct thread_row

static const struct column columns[] = {
	TASK_COLUMNS,
	NAMED_COLUMN("running_ns", ns[STATE_RUNNING], DURATION),
	NAMED_COLUMN("runnable_ns", ns[STATE_RUNNABLE], DURATION),
	NAMED_COLUMN("sleeping_ns", ns[STATE_SLEEPING], DURATION),
	NAMED_COLUMN("blocked_ns", ns[STATE_BLOCKED], DURATION),
	COLUMN(switches, INTEGER),
	COLUMN(unknown_ns, DURATION),
	COLUMN(lock_wait_ns, DURATION),
	COLUMN(io_wait_ns, DURATION),
	COLUMN(waited_most_on, TEXT, COLUMN_FOR_SCRIPTS),
};

static ROW row_of_states(const struct query *query, const struct task *thread, bool lost,
			 struct table *table)
{
	struct thread_times times = thread_times(query, thread);
	const struct track *track = times.states;
	int64_t known_ns = times.known_ns;
	int64_t alive_ns =
		MIN(thread->def.end_ns, query->to_ns) - MAX(thread->def.start_ns, query->from_ns);
	ROW row = { task_cells(thread), .unknown_ns = MAX(alive_ns - known_ns, 0) };
	for (enum state state = STATE_RUNNING; state <= STATE_BLOCKED; state++) {
		TABLE_MARK_ESTIMATED(table, lost || track_estimates(track, state), AT(ns[state]));
		row.ns[state] = known_if(known_ns > 0, times.ns[state]);
	}
	row.switches = known_if(known_ns > 0 && !track_estimates(track, STATE_RUNNING),
				times.switches);
	return row;
}

static bool add_wait(void *totals, const struct wait *wait)
{
	struct wait_total total = wait_total_of(wait);
	total.subject = wait->track->task->def.id;
	total.group = pair_key(wait->track->task->def.id, total.label);
	return wait_totals_add(totals, &total);
}

static void run(const struct store *store, const struct query *query, struct table *table)
{
	TABLE_ADD_COLUMNS(table, columns);
	bool lost = states_were_lost(store, query, table);
	bool has_waits = waits_source_with_kinds(store);
	TABLE_MARK_ESTIMATED(table, lost, AT(switches));
	TABLE_MARK_ESTIMATED(table, waits_are_estimated(store, query, NULL), AT(lock_wait_ns),
			     AT(io_wait_ns));

	/* For each thread, find the lock or the object of I/O that it waited for the longest. */
	struct query of_threads = query_of_threads(query);
	SCOPED(wait_totals_free)
	struct wait_totals totals = { .reader = { store, &of_threads, .effort = EFFORT_NONE } };
	if (!waits_visit(store, &of_threads, WAITS_LOCK | WAITS_IO, add_wait, &totals) ||
	    !wait_totals_by_site(&totals)) {
		table->failed = true;
		return;
	}

	EACH_CHOSEN_THREAD(thread, store, query) {
		const struct wait_total *total = wait_totals_longest(&totals, (*thread)->def.id);
		struct label room;
		ROW row = row_of_states(query, *thread, lost, table);
		row.lock_wait_ns = known_if(has_waits, waits_total_ns(query, *thread, WAITS_LOCK));
		row.io_wait_ns = known_if(has_waits, waits_total_ns(query, *thread, WAITS_IO));
		row.waited_most_on =
			total ? object_name(store, total->label, total->address, &room) : NULL;
		table_add_row(table, &row);
	}
	table_sort(table, AT(ns[STATE_RUNNING]), true);
}

const struct view view_threads = { "threads",
				   "Each thread's time running, runnable, sleeping and blocked",
				   FILTER_TASKS, LANETOP_ROLE_STATE "," LANETOP_ROLE_WAIT,
				   .run = run };
