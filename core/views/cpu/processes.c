/* The view processes: the processes ranked by their CPU time, as top shows them. */

#include "query/losses.h"
#include "query/thread_times.h"
#include "query/tracks.h"
#include "views/views.h"

struct process_row {
	int64_t pid;
	const char *comm, *unit;
	double resident, cpu_pct;
	int64_t running_ns, runnable_ns, threads;
};
#define ROW struct process_row

static const struct column columns[] = {
	COLUMN(pid, INTEGER, COLUMN_KEY | COLUMN_TASK_ID),
	COLUMN(comm, TEXT, COLUMN_KEY),
	COLUMN(threads, INTEGER),
	COLUMN(cpu_pct, PERCENT),
	COLUMN(running_ns, DURATION),
	COLUMN(runnable_ns, DURATION),
	COLUMN(resident, QUANTITY),
	COLUMN(unit, TEXT, COLUMN_KEY | COLUMN_UNIT | COLUMN_FOR_SCRIPTS),
};

/* The row of a process before its threads are added. An ended process keeps its last size. */
static ROW first_row(const struct task *process, int64_t time_ns)
{
	const struct track *track = task_track(process, LANETOP_ROLE_RESIDENT);
	struct cursor at = track ? series_at(&track->series, time_ns) : (struct cursor){ 0 };
	if (at.row && at.row->state == STATE_NONE)
		cursor_previous(&at);
	double resident = at.row ? at.row->value : NAN;
	return (ROW){ process->def.pid, process->def.name, "bytes", resident, NAN,
		      UNKNOWN,          UNKNOWN,           0 };
}

static void run(const struct store *store, const struct query *query, struct table *table)
{
	TABLE_ADD_COLUMNS(table, columns);
	bool lost = states_were_lost(store, query, table);
	double length_ns = (double)query_collected_ns(store, query, LANETOP_ROLE_STATE);
	SCOPED_GROUPS GROUPS(ROW) rows = { 0 };
	EACH_CHOSEN_THREAD(thread, store, query) {
		ROW *row = GROUP_FOR(&rows, (*thread)->process->def.id,
				     first_row((*thread)->process, query->to_ns));
		if ((table->failed |= !row))
			break;
		struct thread_times times = thread_times(query, *thread);
		row->threads++;
		if (times.known_ns > 0) {
			row->running_ns = MAX(row->running_ns, 0) + times.ns[STATE_RUNNING];
			row->runnable_ns = MAX(row->runnable_ns, 0) + times.ns[STATE_RUNNABLE];
			row->cpu_pct =
				length_ns > 0 ? 100 * (double)row->running_ns / length_ns : NAN;
		}
		TABLE_MARK_ESTIMATED(table, lost || track_estimates(times.states, STATE_RUNNING),
				     AT(cpu_pct), AT(running_ns));
		TABLE_MARK_ESTIMATED(table, lost || track_estimates(times.states, STATE_RUNNABLE),
				     AT(runnable_ns));
	}
	VEC_EACH(row, &rows)
		table_add_row(table, row);
	table_sort(table, AT(running_ns), true);
}

const struct view view_processes = { "processes",
				     "Each process's share of a CPU, and its resident memory",
				     FILTER_TASKS, LANETOP_ROLE_STATE, .run = run };
