/* Builds the tree of lanes from the store, and works out which of them are shown. */
#include <stdlib.h>

#include "tui/screen.h"
#include "views/graphics/frames.h"

#define DEEPEST 8
#define MOST_LOCKS_OPEN 8

typedef VEC(const struct track *) track_list;
typedef VEC(const struct task *) task_list_sorted;

static size_t begin_lane(struct lanes *lanes, struct lane lane, uint32_t id)
{
	lane.key = lane_key(lane.kind, id);
	lane.marks = (unsigned)map_number(&lanes->marks, lane.key);
	return VEC_PUSH(&lanes->all, lane) ? lanes->all.count - 1 : SIZE_MAX;
}

static void end_lane(struct lanes *lanes, size_t index, size_t members, bool usually_open)
{
	if (index == SIZE_MAX)
		return;
	struct lane *lane = &lanes->all.items[index];
	lane->descendants = lanes->all.count - index - 1;
	lane->members = members;
	lane->open = lane->descendants &&
		     (lane->marks & MARK_OPENED || (usually_open && !(lane->marks & MARK_FOLDED)));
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

/* Adds the children of `parent`, or with 0 the tracks whose parents are not in the list. */
static size_t add_tracks(struct lanes *lanes, const track_list *tracks, uint32_t parent, int depth)
{
	size_t added = 0;
	VEC_EACH(entry, tracks) {
		const struct track *track = *entry;
		if (parent ? track->def.parent != parent
			   : track->def.parent && is_listed(tracks, track->def.parent))
			continue;
		size_t index = begin_lane(lanes,
					  (struct lane){ .kind = LANE_TRACK,
							 .depth = depth,
							 .track = track,
							 .task = track->task },
					  track->def.id);
		size_t children =
			depth < DEEPEST ? add_tracks(lanes, tracks, track->def.id, depth + 1) : 0;
		end_lane(lanes, index, children,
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

static bool add_cpus(struct screen *screen)
{
	track_list cpus = { 0 };
	VEC_EACH(track, &screen->store->tracks)
		if (is_cpu_track(*track) && !VEC_PUSH(&cpus, *track))
			break;
	size_t count = cpus.count;
	if (count) {
		size_t index = begin_lane(&screen->lanes, (struct lane){ .kind = LANE_CPUS }, 0);
		add_tracks(&screen->lanes, &cpus, 0, 1);
		end_lane(&screen->lanes, index, count,
			 (int)count <= (screen->layout.all.height - 18) / 3);
	}
	VEC_FREE(&cpus);
	return count > 0;
}

/* Our own cost is in the title, and the CPU time would only repeat the CPU lanes. */
static bool needs_plugin_lane(const struct track *track, bool has_cpus)
{
	return !track->task && !track_is_known(track) && !track_has_role(track, ROLE_OWN_CPU) &&
	       !(has_cpus && (track_has_role(track, LANETOP_ROLE_CPU_TIME) ||
			      track_has_role(track, LANETOP_ROLE_STOLEN) ||
			      track_has_role(track, LANETOP_ROLE_UNSEEN)));
}

static void add_plugin(struct lanes *lanes, const track_list *tracks)
{
	size_t roots = 0;
	VEC_EACH(track, tracks)
		roots += !is_listed(tracks, (*track)->def.parent) && !is_summary(*track);
	const struct track *first = tracks->items[0];
	size_t index =
		roots > 1 ? begin_lane(lanes, (struct lane){ .kind = LANE_PLUGIN, .track = first },
				       first->def.source)
			  : SIZE_MAX;
	add_tracks(lanes, tracks, 0, roots > 1);
	end_lane(lanes, index, roots, true);
}

static void add_plugins(struct screen *screen, bool has_cpus)
{
	track_list left = { 0 };
	track_list same = { 0 };
	VEC_EACH(track, &screen->store->tracks)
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
		add_plugin(&screen->lanes, &same);
		same.count = 0;
	}
	VEC_FREE(&left);
	VEC_FREE(&same);
}

/* Returns whether any is a track that only a lane of its own would show. */
static bool add_task_tracks(struct lanes *lanes, const struct task *task, int depth)
{
	track_list others = { 0 };
	VEC_EACH(track, &task->tracks)
		if (!track_is_known(*track) && !VEC_PUSH(&others, *track))
			break;
	bool any = false;
	VEC_EACH(track, &others)
		any |= !(*track)->def.parent && !is_summary(*track);
	add_tracks(lanes, &others, 0, depth);
	VEC_FREE(&others);
	return any;
}

/* Folded, it shows the running function; open, a row for each depth follows. */
static void add_callstack(struct screen *screen, const struct track *samples, bool in_sight,
			  bool usually_open)
{
	struct lanes *lanes = &screen->lanes;
	uint64_t key = lane_key(LANE_TRACK, samples->def.id);
	struct chart *chart = in_sight || map_number(&lanes->marks, key) & MARK_PINNED
				      ? chart_new(screen, samples)
				      : NULL;
	if (chart && !VEC_PUSH(&lanes->charts, chart)) {
		free(chart);
		chart = NULL;
	}
	struct lane lane = { chart, .kind = LANE_TRACK, .depth = 2, .task = samples->task,
			     .track = samples };
	size_t index = begin_lane(lanes, lane, samples->def.id);
	lane.kind = LANE_CHART_ROW;
	lane.depth++;
	for (lane.chart_row = 1; chart && lane.chart_row <= chart->depth; lane.chart_row++)
		begin_lane(lanes, lane, samples->def.id << 6 | (uint32_t)lane.chart_row);
	end_lane(lanes, index, 0, usually_open);
}

static void add_thread(struct screen *screen, const struct task *thread)
{
	struct lanes *lanes = &screen->lanes;
	const struct track *track = task_track(thread, LANETOP_ROLE_STATE);
	if (!track)
		track = task_track(thread, LANETOP_ROLE_SAMPLE);
	size_t index = begin_lane(
		lanes,
		(struct lane){ .kind = LANE_THREAD, .depth = 1, .task = thread, .track = track },
		thread->def.id);
	bool any_unknown = add_task_tracks(lanes, thread, 2);
	VEC_EACH(samples, &thread->tracks)
		if (track_is_known(*samples) && (*samples)->def.kind == LANETOP_TRACK_SAMPLES)
			add_callstack(screen, *samples,
				      any_unknown ||
					      map_number(&lanes->marks,
							 lane_key(LANE_THREAD, thread->def.id)) &
						      MARK_OPENED,
				      !any_unknown);
	end_lane(lanes, index, 0, any_unknown);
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

/* A thread that did not live in the visible time has no lane, unless the user has picked it. */
static bool needs_lane(const struct screen *screen, const struct task *thread)
{
	const struct viewport *view = &screen->view;
	const struct lanes *lanes = &screen->lanes;
	const uint64_t keys[] = { lane_key(LANE_THREAD, thread->def.id),
				  lane_key(LANE_PROCESS, thread->process->def.id) };
	struct query query = { .from_ns = view->from_ns,
			       .to_ns = view->from_ns + view->columns * view->step_ns,
			       .filter = screen->options->query.filter };
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (map_number(&lanes->marks, keys[i]) & (MARK_PINNED | MARK_TAGGED) ||
		    (lanes->current == keys[i] && (!i || thread->def.tid == thread->def.pid)))
			return true;
	return query_has_task(&query, thread);
}

static void add_processes(struct screen *screen)
{
	struct lanes *lanes = &screen->lanes;
	task_list_sorted threads = { 0 };
	VEC_EACH(task, &screen->store->tasks)
		if (task_is_thread(*task) && needs_lane(screen, *task) &&
		    !VEC_PUSH(&threads, *task))
			break;
	bool is_wide = store_is_wide(screen->store);
	if (is_wide)
		lanes_rank(screen);
	if (threads.count)
		qsort_r(threads.items, threads.count, sizeof(const struct task *), by_process,
			&lanes->ranks);
	for (size_t first = 0, end = 0; first < threads.count; first = end) {
		const struct task *process = threads.items[first]->process;
		size_t index =
			begin_lane(lanes, (struct lane){ .kind = LANE_PROCESS, .task = process },
				   process->def.id);
		bool any_unknown = add_task_tracks(lanes, process, 1);
		for (; end < threads.count && threads.items[end]->process == process; end++)
			add_thread(screen, threads.items[end]);
		/* Among several processes, one with a single thread says it all in one lane. */
		end_lane(lanes, index, end - first,
			 !is_wide &&
				 (end - first > 1 || end - first == threads.count || any_unknown));
	}
	VEC_FREE(&threads);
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

/* Those that are waited for in sight, or that the user has picked; in an order that panning keeps.
 */
static void add_locks(struct screen *screen)
{
	const struct viewport *view = &screen->view;
	struct lanes *lanes = &screen->lanes;
	int64_t to_ns = MIN(view->from_ns + view->columns * view->step_ns, screen->store->end_ns);
	VEC(struct ranked_lock) locks = { 0 };
	VEC_EACH(entry, &screen->store->tracks) {
		const struct track *track = *entry;
		uint64_t key = lane_key(LANE_TRACK, track->def.id);
		if (track_is_lock(track) &&
		    (lanes->current == key || map_number(&lanes->marks, key) & MARK_PINNED ||
		     series_totals(&track->series, view->from_ns, to_ns).sum > 0) &&
		    !VEC_PUSH(
			    &locks,
			    (struct ranked_lock){
				    track,
				    series_totals(&track->series, 0, screen->store->end_ns).sum }))
			break;
	}
	VEC_SORT(&locks, by_waiting);
	size_t index =
		locks.count ? begin_lane(lanes, (struct lane){ .kind = LANE_LOCKS }, 0) : SIZE_MAX;
	VEC_EACH(lock, &locks)
		begin_lane(lanes,
			   (struct lane){ .kind = LANE_TRACK,
					  .depth = 1,
					  .track = lock->track,
					  .task = lock->track->task },
			   lock->track->def.id);
	end_lane(lanes, index, locks.count, locks.count <= MOST_LOCKS_OPEN);
	VEC_FREE(&locks);
}

void lane_add_name(const struct lane *lane, struct buffer *out)
{
	if (lane->kind == LANE_CPUS)
		buffer_printf(out, "CPU cores (%zu)", lane->members);
	else if (lane->kind == LANE_LOCKS)
		buffer_printf(out, "Locks (%zu)", lane->members);
	else if (lane->kind == LANE_PLUGIN)
		buffer_printf(out, "%s (%zu)", lane->track->source, lane->members);
	else if (lane->kind == LANE_CHART_ROW)
		buffer_printf(out, "depth %d", lane->chart_row);
	else if (lane->kind == LANE_TRACK && lane->task &&
		 track_has_role(lane->track, LANETOP_ROLE_SAMPLE))
		buffer_printf(out, "Callstack%s%s", strcmp(lane->track->unit, "ns") == 0 ? "" : " ",
			      strcmp(lane->track->unit, "ns") == 0 ? "" : lane->track->name);
	else if (lane->kind == LANE_TRACK)
		buffer_add_text(out, lane->track->name);
	else
		buffer_printf(out, "%s (%d)", lane->task->def.name,
			      lane->kind == LANE_THREAD ? lane->task->def.tid
							: lane->task->def.pid);
}

bool lane_matches(const struct lane *lane, const char *typed)
{
	struct buffer name = { 0 };
	if (lane->kind < LANE_TRACK || !track_has_role(lane->track, LANETOP_ROLE_SAMPLE))
		lane_add_name(lane, &name);
	bool matches = name.size && list_matches(name.data, typed);
	buffer_free(&name);
	return matches;
}

static bool any_matches(const struct lane *lane, const char *filter)
{
	for (size_t i = 0; i <= lane->descendants; i++)
		if (lane_matches(lane + i, filter))
			return true;
	return false;
}

/* A filter shows what matches, and the lanes above it, whatever is folded. */
static void choose_shown(struct lanes *lanes)
{
	VEC_EACH(lane, &lanes->all)
		if (lane->marks & MARK_PINNED &&
		    !VEC_PUSH(&lanes->shown, (struct shown_lane){ lane, true }))
			return;
	for (size_t i = 0; i < lanes->all.count; i++) {
		struct lane *lane = &lanes->all.items[i];
		bool shown = !lanes->filter[0] || any_matches(lane, lanes->filter);
		if (shown && !VEC_PUSH(&lanes->shown, (struct shown_lane){ lane, false }))
			return;
		if (lanes->filter[0])
			lane->open = false;
		for (size_t child = 1;
		     lanes->filter[0] && shown && child <= lane->descendants && !lane->open;
		     child += lane[child].descendants + 1)
			lane->open = any_matches(lane + child, lanes->filter);
		i += lane->open ? 0 : lane->descendants;
	}
}

static void find_current(struct lanes *lanes)
{
	int best = 0;
	for (size_t i = 0; i < lanes->shown.count; i++) {
		const struct shown_lane *shown = &lanes->shown.items[i];
		int fit = shown->lane->kind == (lanes->ranked.to_ns ? LANE_PROCESS : LANE_THREAD) &&
			  !lanes->current;
		if (shown->lane->key == lanes->current)
			fit = 2 + (shown->pinned == lanes->current_is_pinned);
		if (fit > best)
			lanes->list.row = (int)i;
		best = MAX(best, fit);
	}
}

static void free_charts(struct lanes *lanes)
{
	VEC_EACH(chart, &lanes->charts)
		free(*chart);
	VEC_FREE(&lanes->charts);
}

void lanes_build(struct screen *screen)
{
	struct lanes *lanes = &screen->lanes;
	free_charts(lanes);
	lanes->all.count = lanes->shown.count = 0;
	add_plugins(screen, add_cpus(screen));
	add_processes(screen);
	add_locks(screen);
	choose_shown(lanes);
	find_current(lanes);
	list_fit(&lanes->list, (int)lanes->shown.count, lanes->list.height);
}

const struct lane *lanes_current(const struct lanes *lanes)
{
	return lanes->shown.count ? lanes->shown.items[lanes->list.row].lane : NULL;
}

void lanes_free(struct lanes *lanes)
{
	free_charts(lanes);
	map_free(&lanes->marks);
	map_free(&lanes->ranks);
	VEC_FREE(&lanes->all);
	VEC_FREE(&lanes->shown);
}
