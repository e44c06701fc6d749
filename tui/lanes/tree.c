/*
 * Arranges the store's tracks and tasks as lanes: CPUs first, then the plugins' tracks, the
 * processes and the locks.
 */
#include "tui/lanes/tree.h"

#include "query/tracks.h"
#include "query/waiting.h"
#include "tui/lanes/chart.h"
#include "views/graphics/rendered_frames.h"

#define MAX_DEPTH 8
#define MAX_LOCKS_OPEN 8 /* With more locks than this, their group starts folded. */

typedef VEC(const struct track *) track_list;

static unsigned marks_of(const struct lane_tree *tree, enum lane_kind kind, uint32_t id)
{
	return (unsigned)map_number(&tree->marks, lane_key(kind, id));
}

/* Appends a lane and returns its index, or SIZE_MAX. Add its children next, then call end_lane. */
static size_t begin_lane(struct lane_tree *tree, uint32_t id, struct lane lane)
{
	lane.key = lane_key(lane.kind, id);
	lane.marks = marks_of(tree, lane.kind, id);
	lane.is_tagged = (lane.kind == LANE_THREAD || lane.kind == LANE_PROCESS) &&
			 selection_is_tagged(tree->selection, lane.task);
	return VEC_PUSH(&tree->all, lane) ? tree->all.count - 1 : SIZE_MAX;
}

static struct lane lane_of_track(const struct track *track, int depth)
{
	return (struct lane){ LANE_TRACK, depth, track->task, .track = track };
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

/*
 * Adds the tracks whose parent has this id, and returns how many there are. With id 0, it adds the
 * tracks whose parent is not in the list.
 */
static size_t add_tracks(struct lane_tree *tree, const track_list *tracks, uint32_t parent,
			 int depth)
{
	size_t added = 0;
	VEC_EACH(entry, tracks) {
		const struct track *track = *entry;
		if (parent ? track->def.parent != parent
			   : track->def.parent && is_listed(tracks, track->def.parent))
			continue;
		size_t index = begin_lane(tree, track->def.id, lane_of_track(track, depth));
		size_t children =
			depth < MAX_DEPTH ? add_tracks(tree, tracks, track->def.id, depth + 1) : 0;
		bool is_group = track->def.kind == LANETOP_TRACK_GROUP;
		bool nests = track_has_role(track, LANETOP_ROLE_MARKER) || track_has_frames(track);
		end_lane(tree, index, children, is_group ? !is_summary(track) : nests);
		added++;
	}
	return added;
}

/* Returns whether there are any CPU lanes. */
static bool add_cpus(struct lane_tree *tree)
{
	SCOPED_VEC track_list cpus = { 0 };
	VEC_EACH(track, &tree->store->tracks)
		if (!(*track)->task && track_has_role(*track, LANETOP_ROLE_CPU) &&
		    !VEC_PUSH(&cpus, *track))
			break;
	if (!cpus.count)
		return false;
	size_t index = begin_lane(tree, 0, (struct lane){ .kind = LANE_CPUS });
	add_tracks(tree, &cpus, 0, 1);
	end_lane(tree, index, cpus.count, (int)cpus.count <= (tree->screen_height - 18) / 3);
	return true;
}

/*
 * lanetop's own CPU time is already in the title, and the tracks of CPU time would only repeat what
 * the CPU lanes show.
 */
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
	struct lane group = { LANE_PLUGIN, .track = tracks->items[0] };
	size_t index = roots > 1 ? begin_lane(tree, group.track->def.source, group) : SIZE_MAX;
	add_tracks(tree, tracks, 0, roots > 1);
	end_lane(tree, index, roots, true);
}

static void add_plugins(struct lane_tree *tree, bool has_cpus)
{
	SCOPED_GROUPS GROUPS(track_list) by_plugin = { 0 };
	VEC_EACH(track, &tree->store->tracks) {
		if (!needs_plugin_lane(*track, has_cpus))
			continue;
		track_list *tracks = GROUP_FOR(&by_plugin, (*track)->def.source, (track_list){ 0 });
		if (!tracks || !VEC_PUSH(tracks, *track))
			break;
	}
	VEC_EACH(tracks, &by_plugin) {
		if (tracks->count)
			add_plugin(tree, tracks);
		VEC_FREE(tracks);
	}
}

/*
 * Adds the tracks that no built-in lane shows. Returns whether any of them is worth opening the
 * task's lane for.
 */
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

/*
 * When it is folded, the Callstack lane shows the running function. When it is open, it is followed
 * by one row for each depth of the stack.
 */
static void add_callstack(struct lane_tree *tree, const struct track *samples, bool is_visible,
			  bool starts_open)
{
	struct lane lane = lane_of_track(samples, 2);
	const struct selection *selection = tree->selection;
	if ((is_visible || marks_of(tree, LANE_TRACK, samples->def.id) & MARK_PINNED) &&
	    VEC_RESERVE(&tree->charts, 1))
		lane.chart = tree->charts.items[tree->charts.count++] = chart_new(
			tree->store, selection->initial->sources, &selection->view, samples);
	size_t index = begin_lane(tree, samples->def.id, lane);
	lane.kind = LANE_CHART_ROW;
	lane.depth++;
	for (lane.chart_row = 1; lane.chart && lane.chart_row <= lane.chart->depth;
	     lane.chart_row++)
		begin_lane(tree, samples->def.id << 6 | (uint32_t)lane.chart_row, lane);
	end_lane(tree, index, 0, starts_open);
}

/* Returns the track of a thread's states if those were collected, or else that of its samples. */
static const struct track *main_track(const struct task *thread)
{
	const struct track *states = task_track(thread, LANETOP_ROLE_STATE);
	return states ? states : task_track(thread, LANETOP_ROLE_SAMPLE);
}

static void add_thread(struct lane_tree *tree, const struct task *thread)
{
	struct lane lane = { LANE_THREAD, 1, thread, .track = main_track(thread) };
	size_t index = begin_lane(tree, thread->def.id, lane);
	bool has_own_lanes = add_task_tracks(tree, thread, 2);
	bool may_be_open =
		has_own_lanes || marks_of(tree, LANE_THREAD, thread->def.id) & MARK_OPENED;
	VEC_EACH(samples, &thread->tracks)
		if (track_is_known(*samples) && (*samples)->def.kind == LANETOP_TRACK_SAMPLES)
			add_callstack(tree, *samples, may_be_open, !has_own_lanes);
	end_lane(tree, index, 0, has_own_lanes);
}

#define LIVE_WINDOW_NS (4 * SECOND) /* A live view ranks by this much of the newest time. */
#define LIVE_PERIOD_NS (2 * SECOND) /* A live view keeps its order for this long. */

/*
 * Each rank is 25% more CPU time than the one below, so that similar tasks do not keep changing
 * places. All tasks that are nearly idle get rank 0.
 */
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

/* The order changes only rarely, so that the lanes stay still long enough to be read. */
static void update_ranks(struct lane_tree *tree)
{
	const struct viewport *view = &tree->selection->view;
	struct span span = viewport_selected_past(view);
	if (viewport_follows_run(view))
		span.from_ns = MAX(span.to_ns - LIVE_WINDOW_NS, 0);
	if (!is_due(tree->ranked, view, span))
		return;
	tree->ranked = span;
	map_free(&tree->ranks);
	VEC_EACH(entry, &tree->store->tasks) {
		const struct task *task = *entry;
		const struct track *track = task_is_thread(task) ? main_track(task) : NULL;
		if (!track)
			continue;
		struct totals totals = series_totals(&track->series, span.from_ns, span.to_ns);
		uint64_t ns = track_has_role(track, LANETOP_ROLE_STATE)
				      ? (uint64_t)totals.ns[STATE_RUNNING]
				      : (uint64_t)MAX(totals.sum, 0);
		if (ns) {
			map_set_number(&tree->ranks, task->def.id, ns);
			map_set_number(&tree->ranks, task->process->def.id,
				       map_number(&tree->ranks, task->process->def.id) + ns);
		}
	}
	MAP_EACH(slot, &tree->ranks)
		slot->number = rank_of((int64_t)MIN(slot->number, (uint64_t)LATEST_NS),
				       span.to_ns - span.from_ns);
}

/* Keeps the threads of a process together. Tasks of equal rank are in the order of their start. */
static int by_process(const void *left, const void *right, void *ranks)
{
	const struct task *a = *(const struct task *const *)left;
	const struct task *b = *(const struct task *const *)right;
	bool are_siblings = a->process == b->process;
	a = are_siblings ? a : a->process;
	b = are_siblings ? b : b->process;
	int order = ORDER(map_number(ranks, b->def.id), map_number(ranks, a->def.id));
	if (order || !are_siblings)
		return order ? order : ORDER(a->def.id, b->def.id);
	order = ORDER(a->def.start_ns, b->def.start_ns);
	return order ? order : ORDER(a->def.tid, b->def.tid);
}

/*
 * A thread that was not alive in the visible time has no lane, unless it is pinned, tagged or
 * current.
 */
static bool needs_lane(const struct lane_tree *tree, const struct query *visible,
		       const struct task *thread)
{
	const struct task *process = thread->process;
	return query_has_task(visible, thread) ||
	       tree->current == lane_key(LANE_THREAD, thread->def.id) ||
	       (tree->current == lane_key(LANE_PROCESS, process->def.id) &&
		thread->def.tid == thread->def.pid) ||
	       (marks_of(tree, LANE_THREAD, thread->def.id) |
		marks_of(tree, LANE_PROCESS, process->def.id)) &
		       MARK_PINNED ||
	       selection_is_tagged(tree->selection, thread) ||
	       selection_is_tagged(tree->selection, process);
}

static void add_processes(struct lane_tree *tree, const struct query *visible)
{
	SCOPED_VEC VEC(const struct task *) threads = { 0 };
	VEC_EACH(task, &tree->store->tasks)
		if (task_is_thread(*task) && needs_lane(tree, visible, *task) &&
		    !VEC_PUSH(&threads, *task))
			break;
	bool is_wide = store_is_wide(tree->store);
	if (is_wide)
		update_ranks(tree);
	if (threads.count)
		qsort_r(threads.items, threads.count, sizeof(const struct task *), by_process,
			&tree->ranks);
	for (size_t first = 0, end = 0; first < threads.count; first = end) {
		const struct task *process = threads.items[first]->process;
		struct lane lane = { LANE_PROCESS, .task = process };
		size_t index = begin_lane(tree, process->def.id, lane);
		bool has_own_lanes = add_task_tracks(tree, process, 1);
		for (; end < threads.count && threads.items[end]->process == process; end++)
			add_thread(tree, threads.items[end]);
		/*
		 * If there are several processes, one with a single thread starts folded, because
		 * its own lane already shows that thread.
		 */
		size_t count = end - first;
		end_lane(tree, index, count,
			 !is_wide && (count > 1 || count == threads.count || has_own_lanes));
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

/*
 * Adds the locks that a thread waited for in the visible time, and those that are pinned or
 * current. They are ordered by their waiting over the whole run, so that panning does not reorder
 * them.
 */
static void add_locks(struct lane_tree *tree, const struct query *visible)
{
	int64_t end_ns = tree->store->end_ns;
	SCOPED_VEC VEC(struct ranked_lock) locks = { 0 };
	VEC_EACH(entry, &tree->store->tracks) {
		const struct track *track = *entry;
		if (!track_is_lock(track))
			continue;
		bool is_chosen = tree->current == lane_key(LANE_TRACK, track->def.id) ||
				 marks_of(tree, LANE_TRACK, track->def.id) & MARK_PINNED;
		int64_t to_ns = MIN(visible->to_ns, end_ns);
		if (!is_chosen && !(series_totals(&track->series, visible->from_ns, to_ns).sum > 0))
			continue;
		struct ranked_lock lock = { track, series_totals(&track->series, 0, end_ns).sum };
		if (!VEC_PUSH(&locks, lock))
			break;
	}
	if (!locks.count)
		return;
	VEC_SORT(&locks, by_waiting);
	size_t index = begin_lane(tree, 0, (struct lane){ .kind = LANE_LOCKS });
	VEC_EACH(lock, &locks)
		begin_lane(tree, lock->track->def.id, lane_of_track(lock->track, 1));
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
	struct span span = viewport_visible_span(&tree->selection->view);
	struct query visible = { span.from_ns, span.to_ns,
				 .filter = tree->selection->initial->filter };
	free_charts(tree);
	tree->all.count = 0;
	add_plugins(tree, add_cpus(tree));
	add_processes(tree, &visible);
	add_locks(tree, &visible);
}

void lane_tree_free(struct lane_tree *tree)
{
	free_charts(tree);
	map_free(&tree->marks);
	map_free(&tree->ranks);
	VEC_FREE(&tree->all);
}
