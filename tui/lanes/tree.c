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
/* This bit tells a track's second Callstack lane from its first. */
#define SECOND_CHART (1U << 25)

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
	end_lane(tree, index, cpus.count, (int)cpus.count <= (tree->screen_height - 21) / 3);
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
			      track_has_role(track, LANETOP_ROLE_MACHINE_STOLEN) ||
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
static void add_callstack(struct lane_tree *tree, struct lane lane, enum chart_frames frames,
			  bool is_visible, bool starts_open)
{
	const struct selection *selection = tree->selection;
	uint32_t id = lane.track->def.id | (frames == CHART_MANAGED ? SECOND_CHART : 0);
	if ((is_visible || marks_of(tree, LANE_TRACK, id) & MARK_PINNED) &&
	    VEC_RESERVE(&tree->charts, 1))
		lane.chart = tree->charts.items[tree->charts.count++] =
			chart_new(tree->store, selection->initial->sources, &selection->view,
				  lane.track, frames);
	if (frames != CHART_ALL)
		lane.language =
			frames == CHART_MANAGED ? store_fact(tree->store, FACT_LANGUAGE) : "Native";
	size_t index = begin_lane(tree, id, lane);
	lane.kind = LANE_CHART_ROW;
	lane.depth++;
	for (lane.chart_row = 1; lane.chart && lane.chart_row <= lane.chart->depth;
	     lane.chart_row++)
		begin_lane(tree, id << 6 | (uint32_t)lane.chart_row, lane);
	end_lane(tree, index, 0, starts_open);
}

static void add_thread(struct lane_tree *tree, const struct task *thread, int depth)
{
	struct lane lane = { LANE_THREAD, depth, thread, .track = thread_main_track(thread) };
	size_t index = begin_lane(tree, thread->def.id, lane);
	bool has_own_lanes = add_task_tracks(tree, thread, depth + 1);
	bool may_be_open =
		has_own_lanes || marks_of(tree, LANE_THREAD, thread->def.id) & MARK_OPENED;
	bool is_split = tree->store->has_managed_code && *store_fact(tree->store, FACT_LANGUAGE);
	VEC_EACH(samples, &thread->tracks) {
		if (!track_is_known(*samples) || (*samples)->def.kind != LANETOP_TRACK_SAMPLES)
			continue;
		struct lane callstack = lane_of_track(*samples, depth + 1);
		if (is_split)
			add_callstack(tree, callstack, CHART_MANAGED, may_be_open, !has_own_lanes);
		add_callstack(tree, callstack, is_split ? CHART_NATIVE : CHART_ALL, may_be_open,
			      !has_own_lanes);
	}
	end_lane(tree, index, 0, has_own_lanes);
}

/* Whether the user has chosen, pinned or tagged the lane of a thread or a process. */
static bool is_wanted(const struct lane_tree *tree, const struct task *task)
{
	enum lane_kind kind = task_is_thread(task) ? LANE_THREAD : LANE_PROCESS;
	return tree->current == lane_key(kind, task->def.id) ||
	       marks_of(tree, kind, task->def.id) & MARK_PINNED ||
	       selection_is_tagged(tree->selection, task);
}

/* A thread that was not alive in the visible time has no lane, unless the user wants it. */
static bool needs_lane(const struct lane_tree *tree, const struct query *visible,
		       const struct task *thread)
{
	return query_has_task(visible, thread) || is_wanted(tree, thread) ||
	       (thread->def.tid == thread->def.pid && is_wanted(tree, thread->process));
}

/* A thread, or a process with its threads, that is about to get its lane. */
struct member {
	const struct task *task;
	bool is_idle;
	struct member *threads;
	size_t thread_count;
};

typedef VEC(struct member) member_list;

static void add_members(struct lane_tree *tree, struct member *members, size_t count, int depth);

static void add_process(struct lane_tree *tree, const struct member *process, int depth,
			bool is_alone)
{
	size_t index = begin_lane(tree, process->task->def.id,
				  (struct lane){ LANE_PROCESS, depth, .task = process->task });
	bool has_own_lanes = add_task_tracks(tree, process->task, depth + 1);
	add_members(tree, process->threads, process->thread_count, depth + 1);
	/*
	 * If there are several processes, one with a single thread starts folded, because its own
	 * lane already shows that thread.
	 */
	end_lane(tree, index, process->thread_count,
		 !store_is_wide(tree->store) && !process->is_idle &&
			 (process->thread_count > 1 || is_alone || has_own_lanes));
}

static void add_those(struct lane_tree *tree, const struct member *members, size_t count, int depth,
		      bool idle)
{
	for (const struct member *member = members; member < members + count; member++)
		if (member->is_idle == idle && member->threads)
			add_process(tree, member, depth, count == 1);
		else if (member->is_idle == idle)
			add_thread(tree, member->task, depth);
}

/*
 * Adds the threads of one process, or all processes. If several of them are idle, those go into a
 * group that starts folded. While it is folded, the ones that the user wants stay outside it.
 */
static void add_members(struct lane_tree *tree, struct member *members, size_t count, int depth)
{
	if (!count)
		return;
	struct lane group = { members->threads ? LANE_IDLE_PROCESSES : LANE_IDLE_THREADS,
			      .depth = depth };
	uint32_t id = members->threads ? 0 : members->task->process->def.id;
	bool is_open = marks_of(tree, group.kind, id) & MARK_OPENED;
	size_t idle = 0;
	for (struct member *member = members; member < members + count; member++) {
		member->is_idle &= is_open || !is_wanted(tree, member->task);
		idle += member->is_idle;
	}
	for (struct member *member = members; idle < 2 && member < members + count; member++)
		member->is_idle = false;
	add_those(tree, members, count, depth, false);
	size_t index = idle < 2 ? SIZE_MAX : begin_lane(tree, id, group);
	add_those(tree, members, count, depth + 1, true);
	end_lane(tree, index, idle, false);
}

static void add_processes(struct lane_tree *tree, const struct query *visible)
{
	SCOPED_VEC VEC(const struct task *) tasks = { 0 };
	SCOPED_VEC member_list threads = { 0 };
	SCOPED_VEC member_list processes = { 0 };
	VEC_EACH(task, &tree->store->tasks)
		if (task_is_thread(*task) && needs_lane(tree, visible, *task) &&
		    !VEC_PUSH(&tasks, *task))
			break;
	ranking_sort(&tree->ranking, tasks.items, tasks.count);
	struct query past = query_clip(tree->store, visible);
	VEC_EACH(task, &tasks)
		if (!VEC_PUSH(&threads,
			      (struct member){ *task, .is_idle = thread_is_idle(tree->store, &past,
										*task) }))
			break;
	VEC_EACH(thread, &threads) {
		const struct task *process = thread->task->process;
		if ((!processes.count || VEC_LAST(&processes)->task != process) &&
		    !VEC_PUSH(&processes, (struct member){ process, true, thread, 0 }))
			break;
		VEC_LAST(&processes)->thread_count++;
		VEC_LAST(&processes)->is_idle &= thread->is_idle && !is_wanted(tree, thread->task);
	}
	add_members(tree, processes.items, processes.count, 0);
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
	struct time_span span = viewport_visible_span(&tree->selection->view);
	struct query visible = { span.from_ns, span.to_ns,
				 .filter = tree->selection->initial->filter };
	free_charts(tree);
	tree->all.count = 0;
	add_plugins(tree, add_cpus(tree));
	add_processes(tree, &visible);
	add_locks(tree, &visible);
	VEC_EACH(lane, &tree->all)
		for (struct lane *above = lane;
		     lane->key == tree->revealed && lane_parent(above);) {
			above -= above - lane_parent(above);
			above->open = true;
		}
}

void lane_tree_free(struct lane_tree *tree)
{
	free_charts(tree);
	map_free(&tree->marks);
	map_free(&tree->ranking.ranks);
	VEC_FREE(&tree->all);
}
