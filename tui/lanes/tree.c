/* Arranges the store's tracks and tasks as lanes: CPUs first, then the plugins' tracks, the
 * processes and the locks. */
#include "tui/lanes/tree.h"

#include <stdlib.h>

#include "query/tracks.h"
#include "query/waiting.h"
#include "tui/lanes/chart.h"
#include "views/graphics/rendered_frames.h"

#define MAX_DEPTH 8
#define MAX_LOCKS_OPEN 8 /* With more locks than this, their group starts folded. */

typedef VEC(const struct track *) track_list;

/* Appends a lane and returns its index, or SIZE_MAX. Add its children next, and then call end_lane.
 */
static size_t begin_lane(struct lane_tree *tree, struct lane lane, uint32_t id)
{
	lane.key = lane_key(lane.kind, id);
	lane.marks = (unsigned)map_number(&tree->marks, lane.key);
	lane.is_tagged = (lane.kind == LANE_THREAD || lane.kind == LANE_PROCESS) &&
			 selection_is_tagged(tree->selection, lane.task);
	return VEC_PUSH(&tree->all, lane) ? tree->all.count - 1 : SIZE_MAX;
}

static void end_lane(struct lane_tree *tree, size_t index, size_t members, bool starts_open)
{
	if (index == SIZE_MAX)
		return;
	struct lane *lane = &tree->all.items[index];
	lane->descendants = tree->all.count - index - 1;
	lane->members = members;
	lane->open = lane->descendants &&
		     (lane->marks & MARK_OPENED || (starts_open && !(lane->marks & MARK_FOLDED)));
}

static bool is_listed(const track_list *tracks, uint32_t id)
{
	VEC_EACH(track, tracks)
		if ((*track)->def.id == id)
			return true;
	return false;
}

static bool is_summary(const struct track *track)
{
	return track_has_role(track, LANETOP_ROLE_SUMMARY);
}

/* Adds the tracks whose parent has this id, and returns how many there are. With id 0, it adds the
 * tracks whose parent is not in the list. */
static size_t add_tracks(struct lane_tree *tree, const track_list *tracks, uint32_t parent,
			 int depth)
{
	size_t added = 0;
	VEC_EACH(entry, tracks) {
		const struct track *track = *entry;
		if (parent ? track->def.parent != parent
			   : track->def.parent && is_listed(tracks, track->def.parent))
			continue;
		size_t index = begin_lane(tree,
					  (struct lane){ .kind = LANE_TRACK,
							 .depth = depth,
							 .track = track,
							 .task = track->task },
					  track->def.id);
		size_t children =
			depth < MAX_DEPTH ? add_tracks(tree, tracks, track->def.id, depth + 1) : 0;
		end_lane(tree, index, children,
			 track->def.kind == LANETOP_TRACK_GROUP
				 ? !is_summary(track)
				 : track_has_role(track, LANETOP_ROLE_MARKER) ||
					   track_has_frames(track));
		added++;
	}
	return added;
}

static bool is_cpu_track(const struct track *track)
{
	return !track->task && track_has_role(track, LANETOP_ROLE_CPU);
}

/* Returns whether there are any CPU lanes. */
static bool add_cpus(struct lane_tree *tree)
{
	SCOPED_VEC track_list cpus = { 0 };
	VEC_EACH(track, &tree->store->tracks)
		if (is_cpu_track(*track) && !VEC_PUSH(&cpus, *track))
			break;
	size_t count = cpus.count;
	if (count) {
		size_t index = begin_lane(tree, (struct lane){ .kind = LANE_CPUS }, 0);
		add_tracks(tree, &cpus, 0, 1);
		end_lane(tree, index, count, (int)count <= (tree->screen_height - 18) / 3);
	}
	return count > 0;
}

/* lanetop's own CPU time is already in the title, and the tracks of CPU time would only repeat what
 * the CPU lanes show. */
static bool needs_plugin_lane(const struct track *track, bool has_cpus)
{
	return !track->task && !track_is_known(track) && !track_has_role(track, ROLE_OWN_CPU) &&
	       !(has_cpus && (track_has_role(track, LANETOP_ROLE_CPU_TIME) ||
			      track_has_role(track, LANETOP_ROLE_STOLEN) ||
			      track_has_role(track, LANETOP_ROLE_UNSEEN)));
}

/* Adds the tracks of one plugin. If it has several top-level tracks, they get a group lane. */
static void add_plugin(struct lane_tree *tree, const track_list *tracks)
{
	size_t roots = 0;
	VEC_EACH(track, tracks)
		roots += !is_listed(tracks, (*track)->def.parent) && !is_summary(*track);
	const struct track *first = tracks->items[0];
	size_t index =
		roots > 1 ? begin_lane(tree, (struct lane){ .kind = LANE_PLUGIN, .track = first },
				       first->def.source)
			  : SIZE_MAX;
	add_tracks(tree, tracks, 0, roots > 1);
	end_lane(tree, index, roots, true);
}

static void add_plugins(struct lane_tree *tree, bool has_cpus)
{
	SCOPED_VEC track_list left = { 0 };
	SCOPED_VEC track_list same = { 0 };
	VEC_EACH(track, &tree->store->tracks)
		if (needs_plugin_lane(*track, has_cpus) && !VEC_PUSH(&left, *track))
			break;
	while (left.count && VEC_RESERVE(&same, left.count)) {
		uint32_t source = left.items[0]->def.source;
		size_t kept = 0;
		VEC_EACH(track, &left)
			if ((*track)->def.source == source)
				same.items[same.count++] = *track;
			else
				left.items[kept++] = *track;
		left.count = kept;
		add_plugin(tree, &same);
		same.count = 0;
	}
}

/* Adds the tracks that no built-in lane shows. Returns whether any of them is worth opening the
 * task's lane for. */
static bool add_task_tracks(struct lane_tree *tree, const struct task *task, int depth)
{
	SCOPED_VEC track_list others = { 0 };
	VEC_EACH(track, &task->tracks)
		if (!track_is_known(*track) && !VEC_PUSH(&others, *track))
			break;
	bool any = false;
	VEC_EACH(track, &others)
		any |= !(*track)->def.parent && !is_summary(*track);
	add_tracks(tree, &others, 0, depth);
	return any;
}

/* When it is folded, the Callstack lane shows the running function. When it is open, it is followed
 * by one row for each depth of the stack. */
static void add_callstack(struct lane_tree *tree, const struct track *samples, bool is_visible,
			  bool starts_open)
{
	uint64_t key = lane_key(LANE_TRACK, samples->def.id);
	struct chart *chart = is_visible || map_number(&tree->marks, key) & MARK_PINNED
				      ? chart_new(tree->store, tree->selection->initial->sources,
						  &tree->selection->view, samples)
				      : NULL;
	if (chart && !VEC_PUSH(&tree->charts, chart)) {
		free(chart);
		chart = NULL;
	}
	struct lane lane = { chart, .kind = LANE_TRACK, .depth = 2, .task = samples->task,
			     .track = samples };
	size_t index = begin_lane(tree, lane, samples->def.id);
	lane.kind = LANE_CHART_ROW;
	lane.depth++;
	for (lane.chart_row = 1; chart && lane.chart_row <= chart->depth; lane.chart_row++)
		begin_lane(tree, lane, samples->def.id << 6 | (uint32_t)lane.chart_row);
	end_lane(tree, index, 0, starts_open);
}

static void add_thread(struct lane_tree *tree, const struct task *thread)
{
	const struct track *track = task_track(thread, LANETOP_ROLE_STATE);
	if (!track)
		track = task_track(thread, LANETOP_ROLE_SAMPLE);
	size_t index = begin_lane(
		tree,
		(struct lane){ .kind = LANE_THREAD, .depth = 1, .task = thread, .track = track },
		thread->def.id);
	bool has_own_lanes = add_task_tracks(tree, thread, 2);
	VEC_EACH(samples, &thread->tracks)
		if (track_is_known(*samples) && (*samples)->def.kind == LANETOP_TRACK_SAMPLES)
			add_callstack(tree, *samples,
				      has_own_lanes ||
					      map_number(&tree->marks,
							 lane_key(LANE_THREAD, thread->def.id)) &
						      MARK_OPENED,
				      !has_own_lanes);
	end_lane(tree, index, 0, has_own_lanes);
}

#define LIVE_WINDOW_NS (4 * SECOND) /* A live view ranks by this much of the newest time. */
#define LIVE_PERIOD_NS (2 * SECOND) /* A live view keeps its order for this long. */

/* Each rank is 25% more CPU time than the one below, so that similar tasks do not keep changing
 * places. All tasks that are nearly idle get rank 0. */
static uint64_t rank_of(int64_t running_ns, int64_t length_ns)
{
	uint64_t rank = 0;
	for (int64_t step_ns = length_ns / 500 + 4; step_ns < running_ns; step_ns += step_ns / 4)
		rank++;
	return rank;
}

static bool is_due(struct span ranked, const struct viewport *view, struct span span)
{
	int64_t passed_ns = span.to_ns - ranked.to_ns;
	/* At the start of a live run, the order follows each new measurement. */
	if (viewport_follows_run(view))
		return passed_ns < 0 ||
		       passed_ns >= (span.to_ns < LIVE_PERIOD_NS ? 1 : LIVE_PERIOD_NS);
	/* The lanes must not move while the user is still choosing a range. */
	return !view->selecting && view->drag_column < 0 &&
	       (viewport_has_range(view) || view->run_has_ended) &&
	       (passed_ns || span.from_ns != ranked.from_ns);
}

/* Uses the thread's states if they were collected, and otherwise its samples. */
static uint64_t cpu_ns_of(const struct task *task, struct span span)
{
	const struct track *states = task_track(task, LANETOP_ROLE_STATE);
	const struct track *track = states ? states : task_track(task, LANETOP_ROLE_SAMPLE);
	if (!track)
		return 0;
	struct totals totals = series_totals(&track->series, span.from_ns, span.to_ns);
	return states ? (uint64_t)totals.ns[STATE_RUNNING] : (uint64_t)MAX(totals.sum, 0);
}

/* The order changes only rarely, so that the lanes stay still long enough to be read. */
static void update_ranks(struct lane_tree *tree)
{
	const struct viewport *view = &tree->selection->view;
	struct span span = viewport_selected_span(view);
	span.to_ns = MIN(span.to_ns, tree->store->end_ns);
	if (viewport_follows_run(view))
		span.from_ns = MAX(span.to_ns - LIVE_WINDOW_NS, 0);
	if (!is_due(tree->ranked, view, span))
		return;
	tree->ranked = span;
	map_free(&tree->ranks);
	VEC_EACH(entry, &tree->store->tasks) {
		const struct task *task = *entry;
		uint64_t ns = cpu_ns_of(task, span);
		if (ns && task_is_thread(task)) {
			map_set_number(&tree->ranks, task->def.id, ns);
			map_set_number(&tree->ranks, task->process->def.id,
				       map_number(&tree->ranks, task->process->def.id) + ns);
		}
	}
	MAP_EACH(slot, &tree->ranks)
		slot->number = rank_of((int64_t)MIN(slot->number, (uint64_t)LATEST_NS),
				       span.to_ns - span.from_ns);
}

static int by_rank(const struct map *ranks, const struct task *a, const struct task *b)
{
	return ranks->count ? ORDER(map_number(ranks, b->def.id), map_number(ranks, a->def.id)) : 0;
}

static int by_process(const void *left, const void *right, void *ranks)
{
	const struct task *a = *(const struct task *const *)left;
	const struct task *b = *(const struct task *const *)right;
	int order = a->process != b->process ? by_rank(ranks, a->process, b->process)
					     : by_rank(ranks, a, b);
	if (order)
		return order;
	if (a->process != b->process)
		return ORDER(a->process->def.id, b->process->def.id);
	return a->def.start_ns != b->def.start_ns ? ORDER(a->def.start_ns, b->def.start_ns)
						  : ORDER(a->def.tid, b->def.tid);
}

/* A thread that was not alive in the visible time has no lane, unless it is pinned, tagged or
 * current. */
static bool needs_lane(const struct lane_tree *tree, const struct task *thread)
{
	struct span visible = viewport_visible_span(&tree->selection->view);
	const uint64_t keys[] = { lane_key(LANE_THREAD, thread->def.id),
				  lane_key(LANE_PROCESS, thread->process->def.id) };
	struct query query = { .from_ns = visible.from_ns,
			       .to_ns = visible.to_ns,
			       .filter = tree->selection->initial->filter };
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (map_number(&tree->marks, keys[i]) & MARK_PINNED ||
		    selection_is_tagged(tree->selection, i ? thread->process : thread) ||
		    (tree->current == keys[i] && (!i || thread->def.tid == thread->def.pid)))
			return true;
	return query_has_task(&query, thread);
}

static void add_processes(struct lane_tree *tree)
{
	SCOPED_VEC VEC(const struct task *) threads = { 0 };
	VEC_EACH(task, &tree->store->tasks)
		if (task_is_thread(*task) && needs_lane(tree, *task) && !VEC_PUSH(&threads, *task))
			break;
	bool is_wide = store_is_wide(tree->store);
	if (is_wide)
		update_ranks(tree);
	if (threads.count)
		qsort_r(threads.items, threads.count, sizeof(const struct task *), by_process,
			&tree->ranks);
	for (size_t first = 0, end = 0; first < threads.count; first = end) {
		const struct task *process = threads.items[first]->process;
		size_t index =
			begin_lane(tree, (struct lane){ .kind = LANE_PROCESS, .task = process },
				   process->def.id);
		bool has_own_lanes = add_task_tracks(tree, process, 1);
		for (; end < threads.count && threads.items[end]->process == process; end++)
			add_thread(tree, threads.items[end]);
		/* If there are several processes, one with a single thread starts folded, because
		 * its own lane already shows that thread. */
		end_lane(tree, index, end - first,
			 !is_wide && (end - first > 1 || end - first == threads.count ||
				      has_own_lanes));
	}
}

struct ranked_lock {
	const struct track *track;
	double waited;
};

static int by_waiting(const void *left, const void *right)
{
	const struct ranked_lock *a = left;
	const struct ranked_lock *b = right;
	return a->waited != b->waited ? ORDER(b->waited, a->waited)
				      : ORDER(a->track->def.id, b->track->def.id);
}

/* Adds the locks that a thread waited for in the visible time, and those that are pinned or
 * current. They are ordered by their waiting over the whole run, so that panning does not reorder
 * them. */
static void add_locks(struct lane_tree *tree)
{
	struct span visible = viewport_visible_span(&tree->selection->view);
	int64_t to_ns = MIN(visible.to_ns, tree->store->end_ns);
	SCOPED_VEC VEC(struct ranked_lock) locks = { 0 };
	VEC_EACH(entry, &tree->store->tracks) {
		const struct track *track = *entry;
		uint64_t key = lane_key(LANE_TRACK, track->def.id);
		if (track_is_lock(track) &&
		    (tree->current == key || map_number(&tree->marks, key) & MARK_PINNED ||
		     series_totals(&track->series, visible.from_ns, to_ns).sum > 0) &&
		    !VEC_PUSH(&locks,
			      (struct ranked_lock){
				      track,
				      series_totals(&track->series, 0, tree->store->end_ns).sum }))
			break;
	}
	VEC_SORT(&locks, by_waiting);
	size_t index =
		locks.count ? begin_lane(tree, (struct lane){ .kind = LANE_LOCKS }, 0) : SIZE_MAX;
	VEC_EACH(lock, &locks)
		begin_lane(tree,
			   (struct lane){ .kind = LANE_TRACK,
					  .depth = 1,
					  .track = lock->track,
					  .task = lock->track->task },
			   lock->track->def.id);
	end_lane(tree, index, locks.count, locks.count <= MAX_LOCKS_OPEN);
}

static void free_charts(struct lane_tree *tree)
{
	VEC_EACH(chart, &tree->charts)
		free(*chart);
	VEC_FREE(&tree->charts);
}

void lane_tree_build(struct lane_tree *tree)
{
	free_charts(tree);
	tree->all.count = 0;
	add_plugins(tree, add_cpus(tree));
	add_processes(tree);
	add_locks(tree);
}

void lane_tree_free(struct lane_tree *tree)
{
	free_charts(tree);
	map_free(&tree->marks);
	map_free(&tree->ranks);
	VEC_FREE(&tree->all);
}
