/* Divides each runnable slice among the slices on the CPU where the thread ran next. */
#include "views/waits/preemptions.h"

#include "query/losses.h"
#include "query/skips.h"
#include "query/thread_times.h"
#include "query/tracks.h"

#define ROW struct preemption_row
#define BY_LIMIT "[cgroup limit]"
#define BY_SWITCHING "[switching]"
#define BY_IDLE "[idle CPU]"
#define BY_UNKNOWN "[other programs]"
#define BY_FURTHER "[further threads]"
/* Thousands of threads that compete would otherwise give a row for each pair of them. */
#define MOST_NAMED_THREADS 50
/* A shorter gap between two slices is the context switch itself, or a CPU that is waking up. */
#define LONGEST_SWITCH_NS (100 * US)
/* A cgroup's throttled time is counted only when a period of throttling ends. */
#define THROTTLING_LAG_NS (100 * MS)

struct scan {
	const struct store *store;
	struct map lanes, lanes_of_others; /* by CPU */
	VEC(const struct track *) throttled;
	GROUPS(ROW) rows; /* of one thread */
	ROW thread;       /* its row, before the other thread is known */
	bool only_outsiders, failed;
};

static void add(struct scan *scan, struct task_cells by, bool is_outsider, int64_t ns)
{
	if (ns <= 0 || (scan->only_outsiders && !is_outsider))
		return;
	if (scan->only_outsiders)
		by.pid = by.tid = UNKNOWN;
	uint64_t key = hash_text(pair_key(by.id, (uint32_t)by.tid), by.comm);
	ROW *row = GROUP_FOR(&scan->rows, key, (ROW){ scan->thread.task, by, 0, is_outsider });
	scan->failed |= !row;
	if (row)
		row->runnable_ns += ns;
}

static void add_cause(struct scan *scan, const char *name, int64_t ns)
{
	add(scan, (struct task_cells){ UNKNOWN, UNKNOWN, name, 0 }, false, ns);
}

static bool was_throttled(const struct scan *scan, int64_t from_ns, int64_t to_ns)
{
	VEC_EACH(track, &scan->throttled)
		if (series_totals(&(*track)->series, from_ns, to_ns + THROTTLING_LAG_NS).sum > 0)
			return true;
	return false;
}

static int64_t overlap_ns(const struct cursor *at, int64_t from_ns, int64_t to_ns)
{
	int64_t end_ns = cursor_end_ns(at);
	return MIN(end_ns, to_ns) - MAX(at->row->time_ns, from_ns);
}

/* Explains a time in which the CPU ran none of the target's threads. */
static void add_gap(struct scan *scan, int cpu, int64_t from_ns, int64_t to_ns)
{
	int64_t left_ns = to_ns - from_ns;
	/* Whatever ran while the target was throttled, it did not keep the target from running. */
	if (left_ns < LONGEST_SWITCH_NS || (left_ns > MS && was_throttled(scan, from_ns, to_ns))) {
		add_cause(scan, left_ns < LONGEST_SWITCH_NS ? BY_SWITCHING : BY_LIMIT, left_ns);
		return;
	}
	const struct track *others = map_pointer(&scan->lanes_of_others, (uint32_t)cpu);
	for (struct cursor at = others ? series_from(&others->series, from_ns)
				       : (struct cursor){ 0 };
	     at.row && at.row->time_ns < to_ns; cursor_next(&at)) {
		const struct row *row = at.row;
		int64_t ns = row->state == STATE_NONE ? 0 : overlap_ns(&at, from_ns, to_ns);
		struct task_cells by = { known_if(row->address > 0, (int32_t)row->address),
					 known_if(row->tid > 0, row->tid),
					 store_string(scan->store, row->label), 0 };
		if (row->state == STATE_RUNNING)
			add(scan, by, true, ns);
		else
			add_cause(scan, BY_IDLE, ns);
		left_ns -= ns;
	}
	bool sees_all = strcmp(store_fact(scan->store, FACT_SCOPE), "machine") == 0;
	add_cause(scan,
		  left_ns < LONGEST_SWITCH_NS ? BY_SWITCHING
		  : sees_all                  ? BY_IDLE
					      : BY_UNKNOWN,
		  left_ns);
}

static void add_slice(struct scan *scan, int cpu, int64_t from_ns, int64_t to_ns)
{
	const struct track *lane =
		scan->only_outsiders ? NULL : map_pointer(&scan->lanes, (uint32_t)cpu);
	for (struct cursor at = lane ? series_from(&lane->series, from_ns) : (struct cursor){ 0 };
	     at.row && at.row->time_ns < to_ns; cursor_next(&at)) {
		const struct task *other =
			at.row->state == STATE_RUNNING
				? thread_last_with(scan->store, at.row->tid, at.row->time_ns)
				: NULL;
		if (!other || other->def.id == scan->thread.task.id)
			continue;
		int64_t start_ns = MAX(at.row->time_ns, from_ns);
		int64_t ns = overlap_ns(&at, from_ns, to_ns);
		add_gap(scan, cpu, from_ns, start_ns);
		add(scan, task_cells(other), false, ns);
		from_ns = start_ns + ns;
	}
	add_gap(scan, cpu, from_ns, to_ns);
}

/* A thread that has not run again is taken to wait for the CPU on which it last ran. */
static int cpu_waited_for(struct cursor at)
{
	struct cursor next = at;
	cursor_next(&next);
	if (next.row && next.row->state == STATE_RUNNING)
		return next.row->cpu;
	for (int steps = 0; at.row && at.row->state != STATE_RUNNING && steps < 4; steps++)
		cursor_previous(&at);
	return at.row ? at.row->cpu : -1;
}

/*
 * The kernel charges some of the runnable slices as running time. That is taken out, from the
 * switching first, so that a thread's rows add up to its runnable time.
 */
static void fit_to_total(struct scan *scan, int64_t total_ns)
{
	int64_t sum_ns = 0;
	VEC_EACH(row, &scan->rows)
		sum_ns += row->runnable_ns;
	VEC_EACH(row, &scan->rows)
		if (strcmp(row->by.comm, BY_SWITCHING) == 0) {
			int64_t cut_ns = MIN(sum_ns - total_ns, row->runnable_ns);
			row->runnable_ns -= cut_ns;
			sum_ns -= cut_ns;
		}
	VEC_EACH(row, &scan->rows) {
		int64_t ns = row->runnable_ns;
		if (sum_ns > total_ns)
			row->runnable_ns = llround((double)ns * (double)total_ns / (double)sum_ns);
		total_ns -= row->runnable_ns;
		sum_ns -= ns;
	}
}

static int by_time(const void *left, const void *right)
{
	return ORDER(((const ROW *)right)->runnable_ns, ((const ROW *)left)->runnable_ns);
}

static void add_rows(struct scan *scan, struct table *table)
{
	ROW further = { scan->thread.task, .by = { UNKNOWN, UNKNOWN, BY_FURTHER, 0 } };
	size_t named = 0;
	VEC_SORT(&scan->rows, by_time);
	VEC_EACH(row, &scan->rows)
		if (row->by.tid != UNKNOWN && ++named > MOST_NAMED_THREADS)
			further.runnable_ns += row->runnable_ns;
		else if (row->runnable_ns > 0)
			table_add_row(table, row);
	if (further.runnable_ns > 0)
		table_add_row(table, &further);
}

static void add_thread(struct scan *scan, const struct query *query, const struct task *thread,
		       struct table *table)
{
	struct thread_times times = thread_times(query, thread);
	if (!times.ns[STATE_RUNNABLE])
		return;
	scan->thread.task = task_cells(thread);
	EACH_IN_RANGE(at, times.states, query)
		if (at.row->state == STATE_RUNNABLE) {
			int64_t from_ns = MAX(at.row->time_ns, query->from_ns);
			add_slice(scan, cpu_waited_for(at), from_ns,
				  from_ns + query_step_ns(query, &at));
		}
	fit_to_total(scan, times.ns[STATE_RUNNABLE]);
	add_rows(scan, table);
	GROUPS_FREE(&scan->rows);
	TABLE_MARK_ESTIMATED(table, track_estimates(times.states, STATE_RUNNABLE), AT(runnable_ns));
}

static void note_unknown(struct table *table)
{
	int64_t all_ns = 0;
	int64_t unknown_ns = 0;
	EACH_ROW(const ROW, row, table) {
		all_ns += row->runnable_ns;
		unknown_ns += strcmp(row->by.comm, BY_UNKNOWN) == 0 ? row->runnable_ns : 0;
	}
	if (unknown_ns > all_ns / 4)
		table_note(
			table, BY_UNKNOWN
			" is time in which the CPU ran nothing of the target's. Other "
			"programs are named only as root, from just after the target's first long "
			"waits for a CPU.");
}

static void fill(const struct store *store, const struct query *query, bool only_outsiders,
		 struct table *table)
{
	static const struct column columns[] = {
		TASK_COLUMNS,
		NAMED_COLUMN("by_pid", by.pid, INTEGER, COLUMN_KEY | COLUMN_TASK_ID),
		NAMED_COLUMN("by_tid", by.tid, INTEGER, COLUMN_KEY | COLUMN_TASK_ID),
		NAMED_COLUMN("by_comm", by.comm, TEXT, COLUMN_KEY),
		COLUMN(runnable_ns, DURATION),
	};
	TABLE_ADD_COLUMNS(table, columns);
	TABLE_MARK_ESTIMATED(table, slices_are_estimated(store, query, table), AT(runnable_ns));
	struct scan scan = { .store = store, .only_outsiders = only_outsiders };
	VEC_EACH(entry, &store->tracks) {
		const struct track *track = *entry;
		struct map *lanes = track_has_role(track, LANETOP_ROLE_CPU) ? &scan.lanes
				    : track_has_role(track, LANETOP_ROLE_CPU_OTHERS)
					    ? &scan.lanes_of_others
					    : NULL;
		if (lanes && track->def.cpu >= 0 && track->series.steps)
			scan.failed |= !map_set_pointer(lanes, (uint32_t)track->def.cpu, *entry);
		if (track_is_counter(track) && track_has_role(track, LANETOP_ROLE_THROTTLED))
			scan.failed |= !VEC_PUSH(&scan.throttled, track);
	}
	EACH_CHOSEN_THREAD(thread, store, query)
		add_thread(&scan, query, *thread, table);
	table->failed |= scan.failed;
	map_free(&scan.lanes);
	map_free(&scan.lanes_of_others);
	VEC_FREE(&scan.throttled);
}

void preemptions_by_outsiders(const struct store *store, const struct query *query,
			      struct table *table)
{
	fill(store, query, true, table);
}

static void run(const struct store *store, const struct query *query, struct table *table)
{
	fill(store, query, false, table);
	table_sort(table, AT(runnable_ns), true);
	note_unknown(table);
}

const struct view view_preemptions = { "preemptions",
				       "Who ran instead, while each thread was waiting for a CPU",
				       FILTER_TASKS, LANETOP_ROLE_STATE, .run = run };
