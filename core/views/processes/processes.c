/* Adds up the threads of each process, and looks up what else is known about the process. */
#include "views/processes/processes.h"

#include "query/bins.h"
#include "query/losses.h"
#include "query/thread_times.h"
#include "query/tracks.h"
#include "views/processes/activity.h"
#include "views/processes/process_facts.h"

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
	COLUMN(ppid, INTEGER, COLUMN_REFERENCE | COLUMN_FOR_SCRIPTS),
	COLUMN(user, TEXT),
	COLUMN(state, TEXT, COLUMN_FOR_SCRIPTS),
	COLUMN(nice, INTEGER, COLUMN_REFERENCE | COLUMN_FOR_SCRIPTS),
	COLUMN(command, TEXT, COLUMN_FOR_SCRIPTS),
	COLUMN(activity, TEXT, COLUMN_WIDE),
	COLUMN(total_cpu_ns, DURATION, COLUMN_REFERENCE | COLUMN_FOR_SCRIPTS),
};

/* A row while its threads are added. */
struct sums {
	ROW row;
	const struct row *poll; /* the last one in the range, or NULL */
	enum state state;       /* of its most active thread */
	struct bin history[HISTORY_CELLS];
};

static struct sums first_sums(const struct task *process, int64_t time_ns)
{
	const struct row *resident =
		track_last_known(task_track(process, LANETOP_ROLE_RESIDENT), time_ns);
	const struct row *poll = track_last_known(task_track(process, ROLE_PROCESS_POLLS), time_ns);
	bool has_total = poll && poll->value >= 0 && poll->value < 0x1p62;
	ROW row = { process->def.pid,
		    process->def.name,
		    "bytes",
		    resident ? resident->value : NAN,
		    NAN,
		    UNKNOWN,
		    UNKNOWN,
		    .ppid = UNKNOWN,
		    .nice = UNKNOWN,
		    .total_cpu_ns = has_total ? (int64_t)poll->value : UNKNOWN,
		    .id = process->def.id };
	struct process_facts facts = process_facts_at(process, time_ns);
	row.ppid = facts.parent_pid;
	row.nice = facts.nice;
	row.user = facts.user;
	row.command = facts.command;
	return (struct sums){ row, has_total ? poll : NULL, .state = STATE_NONE };
}

static enum state more_active(enum state a, enum state b)
{
	static const int ranks[STATE_COUNT] = {
		[STATE_SLEEPING] = 1, [STATE_BLOCKED] = 2, [STATE_RUNNABLE] = 3, [STATE_RUNNING] = 4
	};
	return ranks[b] > ranks[a] ? b : a;
}

static enum state last_known_state(const struct track *states, int64_t before_ns)
{
	const struct row *row = &states->series.newest;
	if (!series_ends_before(&states->series, before_ns) || row->state == STATE_NONE)
		row = track_last_known(states, before_ns - 1);
	return row ? row->state : STATE_NONE;
}

static void add_thread(struct sums *sums, const struct query *query,
		       const struct thread_times *times)
{
	ROW *row = &sums->row;
	row->threads++;
	if (times->known_ns <= 0)
		return;
	row->running_ns = MAX(row->running_ns, 0) + times->ns[STATE_RUNNING];
	row->runnable_ns = MAX(row->runnable_ns, 0) + times->ns[STATE_RUNNABLE];
	row->blocked_ns += times->ns[STATE_BLOCKED];
	const struct track *states = times->states;
	if (states->task->def.end_ns >= query->to_ns)
		sums->state = more_active(sums->state, last_known_state(states, query->to_ns));
	if (sums->poll && times->ns[STATE_RUNNING])
		row->total_cpu_ns +=
			series_totals(&states->series, sums->poll->time_ns, query->to_ns)
				.ns[STATE_RUNNING];
}

static const char *state_of(const struct store *store, const struct query *query,
			    const struct sums *sums)
{
	const struct task *process = map_pointer(&store->tasks_by_id, sums->row.id);
	if (process->def.end_ns <= query->to_ns)
		return "ended";
	if (sums->poll && strcmp(store_string(store, sums->poll->label), LABEL_STOPPED) == 0)
		return LABEL_STOPPED;
	return sums->row.running_ns == UNKNOWN ? NULL : state_name(sums->state);
}

/* The cells of a history that moves with the time are aligned, so that they do not flicker. */
static struct bins history_bins(const struct query *query)
{
	int64_t length_ns = query->history_ns ? query->history_ns : query->to_ns - query->from_ns;
	int64_t step_ns = MAX((length_ns + HISTORY_CELLS - 1) / HISTORY_CELLS, 1);
	int64_t from_ns = query->history_ns
				  ? roundup(query->to_ns, step_ns) - HISTORY_CELLS * step_ns
				  : query->from_ns;
	return (struct bins){ from_ns, step_ns, HISTORY_CELLS, NULL };
}

static void finish_for_screen(const struct store *store, const struct bins *bins, struct sums *sums)
{
	for (size_t i = 0; i < HISTORY_CELLS; i++) {
		double length_ns = (double)bins_overlap_ns(bins, store, i, 0, FOREVER);
		const struct bin *bin = &sums->history[i];
		sums->row.history[i] = bin_known_ns(bin)
					       ? (float)((double)bin->ns[STATE_RUNNING] / length_ns)
					       : NAN;
	}
	sums->row.command = sums->row.command ? sums->row.command : sums->row.comm;
}

static void tabulate(const struct store *store, const struct query *query, bool is_for_screen,
		     struct table *table)
{
	TABLE_ADD_COLUMNS(table, columns);
	bool lost = states_were_lost(store, query, table);
	double length_ns = (double)query_collected_ns(store, query, LANETOP_ROLE_STATE);
	struct bins bins = history_bins(query);
	SCOPED_GROUPS GROUPS(struct sums) all = { 0 };
	EACH_CHOSEN_THREAD(thread, store, query) {
		struct sums *sums = GROUP_FOR(&all, (*thread)->process->def.id,
					      first_sums((*thread)->process, query->to_ns));
		if ((table->failed |= !sums))
			break;
		struct thread_times times = thread_times(query, *thread);
		add_thread(sums, query, &times);
		bins.items = sums->history;
		if (is_for_screen && times.states)
			bins_add_track(&bins, store, times.states);
		TABLE_MARK_ESTIMATED(table, lost || track_estimates(times.states, STATE_RUNNING),
				     AT(cpu_pct), AT(running_ns));
		TABLE_MARK_ESTIMATED(table, lost || track_estimates(times.states, STATE_RUNNABLE),
				     AT(runnable_ns));
	}
	VEC_EACH(sums, &all) {
		if (sums->row.running_ns != UNKNOWN && length_ns > 0)
			sums->row.cpu_pct = 100 * (double)sums->row.running_ns / length_ns;
		sums->row.state = state_of(store, query, sums);
		if (is_for_screen)
			finish_for_screen(store, &bins, sums);
		table_add_row(table, &sums->row);
	}
	activity_fill(store, query, table);
}

static void run(const struct store *store, const struct query *query, struct table *table)
{
	tabulate(store, query, false, table);
	table_sort(table, AT(running_ns), true);
}

/* Of the processes that did not run, the large ones come first, and the kernel's threads last. */
static void run_for_screen(const struct store *store, const struct query *query,
			   struct table *table)
{
	tabulate(store, query, true, table);
	/* A table that moves with the time leaves out the processes that have ended and did
	 * nothing. */
	ROW *kept = table->rows;
	EACH_ROW(ROW, row, table)
		if (!query->history_ns || strcmp(text_or_empty(row->activity), "ended") != 0)
			*kept++ = *row;
	table->row_count = (size_t)(kept - (ROW *)table->rows);
	table_sort(table, AT(resident), true);
	table_sort(table, AT(running_ns), true);
	/* The screen shows the command too, so it must be searched. */
	VEC_EACH(column, &table->columns)
		column->flags &= column->offset == AT(command) ? ~COLUMN_FOR_SCRIPTS : ~0U;
}

const struct view view_processes = {
	"processes", "Each process's share of a CPU, its memory, its command, and what it does",
	FILTER_TASKS, LANETOP_ROLE_STATE, .run = run
};
const struct view view_process_table = { "processes", "", FILTER_TASKS,
					 LANETOP_ROLE_STATE "," LANETOP_ROLE_SAMPLE,
					 .run = run_for_screen };
