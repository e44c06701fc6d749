#include "views/waits/threads.h"

#include "query/losses.h"
#include "query/skips.h"
#include "query/thread_times.h"
#include "query/tracks.h"
#include "query/usage.h"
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
	COLUMN(switching_ns, DURATION, COLUMN_FOR_SCRIPTS),
	COLUMN(samples, INTEGER, COLUMN_FOR_SCRIPTS),
};

static ROW row_of_states(const struct query *query, const struct task *thread, bool lost,
			 struct table *table)
{
	struct thread_times times = thread_times(query, thread);
	const struct track *track = times.states;
	int64_t known_ns = times.known_ns;
	int64_t alive_ns =
		MIN(thread->def.end_ns, query->to_ns) - MAX(thread->def.start_ns, query->from_ns);
	ROW row = { task_cells(thread), .unknown_ns = MAX(alive_ns - known_ns, 0),
		    .switching_ns = known_if(known_ns > 0, times.switching_ns) };
	for (enum state state = STATE_RUNNING; state <= STATE_BLOCKED; state++) {
		TABLE_MARK_ESTIMATED(table, lost || track_estimates(track, state), AT(ns[state]));
		row.ns[state] = known_if(known_ns > 0, times.ns[state]);
	}
	row.switches =
		known_if(known_ns > 0 && !track_estimates(track, STATE_RUNNING), times.switches);
	return row;
}

/* Without states, a clock's samples still give the running time. */
static void add_samples(const struct query *query, const struct task *thread,
			const struct track *event, ROW *row, struct table *table)
{
	row->samples = known_if(event, 0);
	VEC_EACH(track, &thread->tracks)
		if (event && track_samples_event(*track, event->name))
			row->samples += query_totals(query, *track).count[STATE_ACTIVE];
	if (!event || strcmp(event->unit, "ns") != 0 || task_track(thread, LANETOP_ROLE_STATE))
		return;
	row->ns[STATE_RUNNING] = llround(usage_sampled_ns(query, thread, event->name));
	row->unknown_ns = MAX(row->unknown_ns - row->ns[STATE_RUNNING], 0);
	TABLE_MARK_ESTIMATED(table, true, AT(ns[STATE_RUNNING]));
}

struct gathering {
	struct wait_totals objects; /* by thread and object */
	const struct purposes *purposes;
	struct map asleep_ns; /* by thread, and by whether it was for a lock */
};

static bool add_wait(void *user, const struct wait *wait)
{
	struct gathering *gathering = user;
	bool is_lock = purpose_of(gathering->purposes, wait) == PURPOSE_LOCK;
	if (!is_lock && track_waits(wait->track) != WAITS_IO)
		return true;
	uint32_t thread = wait->track->task->def.id;
	struct map_slot *slot = map_insert(&gathering->asleep_ns, pair_key(thread, is_lock));
	if (!slot)
		return false;
	slot->number += (uint64_t)wait_course(gathering->objects.reader.store, wait).asleep_ns;
	struct wait_total total = wait_total_of(wait);
	total.lock = untracked_lock_of(gathering->purposes, wait);
	total.subject = thread;
	total.group = hash_number(pair_key(thread, total.label), total.lock.id);
	return wait_totals_add(&gathering->objects, &total);
}

/* Polled waits can add up to more than the time asleep, and are then scaled down to it. */
static void add_waits(const struct gathering *gathering, ROW *row)
{
	double lock_ns = (double)map_number(&gathering->asleep_ns, pair_key(row->task.id, true));
	double io_ns = (double)map_number(&gathering->asleep_ns, pair_key(row->task.id, false));
	double asleep_ns = row->ns[STATE_SLEEPING] == UNKNOWN
				   ? INFINITY
				   : (double)(row->ns[STATE_SLEEPING] + row->ns[STATE_BLOCKED]);
	double scale = lock_ns + io_ns > asleep_ns ? asleep_ns / (lock_ns + io_ns) : 1;
	row->lock_wait_ns = (int64_t)(lock_ns * scale);
	row->io_wait_ns = (int64_t)(io_ns * scale);
}

/* People are not shown the columns in which nothing is known. */
static void show_only_sampled(struct table *table)
{
	VEC_EACH(column, &table->columns) {
		int index = (int)(column - table->columns.items);
		bool is_known = false;
		for (size_t row = 0; !is_known && row < table->row_count; row++)
			is_known = table_cell(table, row, index).known;
		if (column->offset == AT(samples))
			column->flags &= ~COLUMN_FOR_SCRIPTS;
		if (!is_known || column->offset == AT(unknown_ns))
			column->flags |= COLUMN_FOR_SCRIPTS;
	}
}

static void run(const struct store *store, const struct query *query, struct table *table)
{
	TABLE_ADD_COLUMNS(table, columns);
	bool lost = states_were_lost(store, query, table);
	TABLE_MARK_ESTIMATED(table, lost, AT(switches));
	TABLE_MARK_ESTIMATED(table, query_skipped_ns(store, query) > 0, AT(ns[STATE_SLEEPING]),
			     AT(ns[STATE_BLOCKED]));
	TABLE_MARK_ESTIMATED(table, waits_are_estimated(store, query, NULL), AT(lock_wait_ns),
			     AT(io_wait_ns));
	struct query of_threads = query_of_threads(query);
	struct query on_cpu = query_on_cpu(&of_threads);
	const struct track *event = profile_event(store, &on_cpu);
	bool has_waits = waits_source_with_kinds(store);
	SCOPED(purposes_free) struct purposes *purposes = purposes_find(store, query);
	struct gathering gathering = { { .reader = { store, &of_threads, .effort = EFFORT_NONE } },
				       .purposes = purposes };
	table->failed |= !purposes ||
			 !waits_visit(store, &of_threads, WAITS_ALL, add_wait, &gathering) ||
			 !wait_totals_by_site(&gathering.objects);
	EACH_CHOSEN_THREAD(thread, store, query) {
		if (table->failed)
			break;
		const struct wait_total *most =
			wait_totals_longest(&gathering.objects, (*thread)->def.id);
		struct label room;
		ROW row = row_of_states(query, *thread, lost, table);
		add_samples(&on_cpu, *thread, event, &row, table);
		row.lock_wait_ns = row.io_wait_ns = UNKNOWN;
		if (has_waits)
			add_waits(&gathering, &row);
		if (most)
			row.waited_most_on = most->lock.id ? most->lock.name
							   : object_name(store, most->label,
									 most->address, &room);
		table_add_row(table, &row);
	}
	wait_totals_free(&gathering.objects);
	map_free(&gathering.asleep_ns);
	if (!any_track_has_role(store, LANETOP_ROLE_STATE)) {
		show_only_sampled(table);
		table_sort(table, AT(samples), true);
	}
	table_sort(table, AT(ns[STATE_RUNNING]), true);
}

const struct view view_threads = { "threads",
				   "Each thread's time running, runnable, sleeping and blocked",
				   FILTER_TASKS, LANETOP_ROLE_STATE "," LANETOP_ROLE_WAIT,
				   .run = run };
