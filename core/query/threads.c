/* How long each thread was in each state. */
#include "query/query.h"

static const struct column columns[] = {
	TASK_COLUMNS,
	{ "running_ns", COLUMN_DURATION, 0 },
	{ "runnable_ns", COLUMN_DURATION, 0 },
	{ "sleeping_ns", COLUMN_DURATION, 0 },
	{ "blocked_ns", COLUMN_DURATION, 0 },
	{ "switches", COLUMN_INTEGER, 0 },
	{ "unknown_ns", COLUMN_DURATION, 0 },
};
#define FIRST_STATE_COLUMN 3

static void put_thread(const struct query *query, const struct task *thread, bool lost,
		       struct table *table)
{
	const struct track *track = task_track(thread, LANETOP_ROLE_STATE);
	struct totals totals = track ? series_totals(&track->series, query->from_ns, query->to_ns)
				     : (struct totals){ 0 };
	uint32_t estimated = track ? track->def.estimated : 0;
	int64_t known_ns = totals_known_ns(&totals);
	int64_t alive_ns =
		MIN(thread->def.end_ns, query->to_ns) - MAX(thread->def.start_ns, query->from_ns);

	query_put_task(table, thread);
	for (int state = STATE_RUNNING; state <= STATE_BLOCKED; state++) {
		table_put_if(table, known_ns > 0, totals.ns[state]);
		if (lost || estimated >> state & 1)
			table_mark_estimated(
				table, columns[FIRST_STATE_COLUMN + state - STATE_RUNNING].name);
	}
	table_put_if(table, known_ns > 0 && !(estimated >> STATE_RUNNING & 1),
		     totals.count[STATE_RUNNING]);
	table_put_integer(table, MAX(alive_ns - known_ns, 0));
}

static int run(const struct store *store, const struct query *query, struct table *table)
{
	table_add_columns(table, columns, COUNT_OF(columns));
	bool lost = query_losses(store, query, view_threads.roles).any[GAP_LOST_EVENTS];
	if (lost)
		table_mark_estimated(table, "switches");
	bool has_states = false;
	VEC_EACH(task, &store->tasks) {
		has_states |= task_track(*task, LANETOP_ROLE_STATE) != NULL;
		if (task_is_thread(*task) && query_has_task(query, *task))
			put_thread(query, *task, lost, table);
	}
	if (!has_states && table_rows(table))
		table_note(
			table,
			"No plugin followed thread states in this run; the default preset does.");
	table_sort(table, FIRST_STATE_COLUMN, true);
	return 0;
}

const struct view view_threads = { "threads",
				   "Each thread's time running, runnable, sleeping and blocked",
				   FILTER_TASKS, LANETOP_ROLE_STATE, run };
