/*
 * A poll that returns at once is no wait, so a busy loop can go round many times between two polls
 * that we see. Such a gap is a stall only as far as its samples and waits show that the thread
 * stayed in one call: they all have a function in common, for longer than chance allows.
 */
#include "views/latency/stall_search.h"

#include "query/losses.h"
#include "query/skips.h"
#include "query/tracks.h"
#include "query/waiting.h"
#include "views/latency/event_loop.h"
#include "views/latency/spending.h"

/* A busy thread says enough about itself in this many changes of state. */
#define CONTEXT_STEPS 4000
#define SHORTEST_ONGOING_NS (STALL_CONTEXT_NS / 2)
#define TIMES_USUAL 10
/* A run of points is no accident if its chance is below e to the minus this, one in a million. */
#define SURPRISE 14.0
/* Between two polls that slept, a function with this share of the points explains the whole gap. */
#define COVERING_SHARE 0.9
#define NOT_IN_LOOP ((uint64_t)1 << 32) /* marks the key of a function that is itself running */

/* The newest run of points that have one function. */
struct run {
	uint64_t function;
	size_t first, last;
};

struct search {
	const struct store *store;
	const struct query *query;
	const struct task *thread;
	struct event_loop loop;
	struct map loop_functions; /* the names on the stack of the poll */
	struct map counts;         /* by function: how many of the thread's points have it */
	VEC(uint64_t) functions;   /* of the point that was read last */
	bool *is_stalled;          /* for each point */
	bool failed;
};

/* The loop's own functions are on every stack. One of them counts only where it is the leaf. */
static void read_functions(struct search *search, const struct loop_point *point)
{
	const struct store *store = search->store;
	search->functions.count = 0;
	struct node node = store_node(store, stack_without_kernel(store, point->stack));
	for (bool is_leaf = true; node.location;
	     node = store_node(store, node.parent), is_leaf = false) {
		uint64_t name = store_location(store, node.location).name;
		bool is_of_loop = map_find(&search->loop_functions, name);
		if (!is_of_loop || is_leaf)
			search->failed |= !VEC_PUSH(&search->functions,
						    is_of_loop ? name | NOT_IN_LOOP : name);
	}
}

/* A function that calls itself counts once for each point. */
static void count_functions(struct search *search)
{
	const struct store *store = search->store;
	for (struct node node = store_node(store, search->loop.poll_stack); node.location;
	     node = store_node(store, node.parent))
		search->failed |= !map_insert(&search->loop_functions,
					      store_location(store, node.location).name);
	SCOPED(map_free) struct map last_points = { 0 };
	VEC_EACH(point, &search->loop.points) {
		if (point->poll)
			continue;
		read_functions(search, point);
		VEC_EACH(function, &search->functions)
			if (map_pointer(&last_points, *function) != point)
				search->failed |=
					!map_set_pointer(&last_points, *function, point) ||
					!map_set_number(&search->counts, *function,
							map_number(&search->counts, *function) + 1);
	}
	search->is_stalled = array_new(search->loop.points.count, sizeof(bool));
	search->failed |= !search->is_stalled;
}

/* The points between the polls `before` and `after` form a gap. */
struct gap_of_polls {
	size_t before, after;
	size_t longest_run;
};

static void judge_run(struct search *search, struct gap_of_polls *gap, const struct run *run)
{
	const struct event_loop *loop = &search->loop;
	double length = (double)(run->last - run->first + 1);
	double others = (double)(loop->points.count - loop->polls) - length;
	double share =
		((double)map_number(&search->counts, run->function) - length + 1) / (others + 2);
	gap->longest_run = MAX(gap->longest_run, run->last - run->first + 1);
	if (-length * log(share) > SURPRISE)
		memset(search->is_stalled + run->first, true, run->last - run->first + 1);
}

/* A point without a stack, such as a wait for a CPU, lengthens a run and does not end it. */
static void mark_runs(struct search *search, struct gap_of_polls *gap)
{
	SCOPED_GROUPS GROUPS(struct run) runs = { 0 };
	size_t previous = gap->before;
	for (size_t i = gap->before + 1; i < gap->after; i++) {
		const struct loop_point *point = &search->loop.points.items[i];
		search->is_stalled[i] |= point->to_ns - point->from_ns >= SHORTEST_STALL_NS;
		read_functions(search, point);
		VEC_EACH(function, &search->functions) {
			struct run *run =
				GROUP_FOR(&runs, *function, (struct run){ *function, i, i });
			if ((search->failed |= !run))
				return;
			if (run->last < previous) {
				judge_run(search, gap, run);
				run->first = i;
			}
			run->last = i;
		}
		previous = search->functions.count ? i : previous;
	}
	VEC_EACH(run, &runs)
		judge_run(search, gap, run);
}

static void add_stall(struct search *search, int64_t from_ns, int64_t to_ns, stall_list *stalls)
{
	const struct event_loop *loop = &search->loop;
	if (to_ns - from_ns >= MAX(SHORTEST_STALL_NS, TIMES_USUAL * loop->usual_ns) &&
	    to_ns > search->query->from_ns && from_ns < search->query->to_ns)
		search->failed |= !VEC_PUSH(stalls, (struct stall){ search->thread, from_ns, to_ns,
								    loop->usual_ns, loop->polls,
								    loop->is_traced });
}

/* A stall reaches to a poll that is next to it, and otherwise halfway to the next sample. */
static int64_t edge_ns(const struct loop_point *inner, int64_t inner_ns,
		       const struct loop_point *outer, int64_t outer_ns)
{
	if (outer->poll == POLL_WAITED)
		return outer_ns;
	return inner->to_ns > inner->from_ns ? inner_ns
					     : inner_ns + CLAMP((outer_ns - inner_ns) / 2, -MS, MS);
}

static void add_marked(struct search *search, const struct gap_of_polls *gap, stall_list *stalls)
{
	const struct loop_point *points = search->loop.points.items;
	for (size_t first = gap->before + 1, end; first < gap->after; first = end + 1) {
		for (end = first; end < gap->after && search->is_stalled[end];)
			end++;
		if (end > first)
			add_stall(search,
				  edge_ns(&points[first], points[first].from_ns, &points[first - 1],
					  points[first - 1].to_ns),
				  edge_ns(&points[end - 1], points[end - 1].to_ns, &points[end],
					  points[end].from_ns),
				  stalls);
	}
}

/*
 * Polled waits miss short sleeps, but the thread's states may show that there was none. The edges
 * of polled waits are not exact, so a sleep that reaches over an edge belongs to the poll there.
 */
static bool knows_every_sleep(const struct search *search, const struct query *span)
{
	const struct track *states = task_track(search->thread, LANETOP_ROLE_STATE);
	if (!waits_are_estimated(search->store, span, NULL))
		return true;
	if (!states || track_estimates(states, STATE_RUNNING) ||
	    query_skipped_ns(search->store, span))
		return false;
	EACH_IN_RANGE(at, states, span)
		if (at.row->state == STATE_SLEEPING && at.row->time_ns > span->from_ns &&
		    cursor_end_ns(&at) < span->to_ns)
			return false;
	return true;
}

static void examine_gap(struct search *search, struct gap_of_polls gap, stall_list *stalls)
{
	const struct store *store = search->store;
	const struct loop_point *before = &search->loop.points.items[gap.before];
	const struct loop_point *after = &search->loop.points.items[gap.after];
	struct query span = { .from_ns = before->to_ns, .to_ns = after->from_ns };
	const char *role = search->loop.is_traced ? LANETOP_ROLE_SYSCALL : LANETOP_ROLE_WAIT;
	if (span.to_ns - span.from_ns < SHORTEST_STALL_NS || span.to_ns <= search->query->from_ns ||
	    span.from_ns >= search->query->to_ns || query_lost_events(store, &span, role) ||
	    query_collected_ns(store, &span, role) < span.to_ns - span.from_ns)
		return;
	if (search->loop.is_traced) {
		add_stall(search, span.from_ns, span.to_ns, stalls);
		return;
	}
	if (!search->is_stalled)
		count_functions(search);
	if (search->failed)
		return;
	mark_runs(search, &gap);
	if (before->poll == POLL_WAITED && after->poll == POLL_WAITED && gap.longest_run &&
	    (double)gap.longest_run >= COVERING_SHARE * (double)(gap.after - gap.before - 1) &&
	    knows_every_sleep(search, &span))
		add_stall(search, span.from_ns, span.to_ns, stalls);
	else
		add_marked(search, &gap, stalls);
}

/* Returns the time that lies CONTEXT_STEPS of the track's rows away, or else `limit_ns`. */
static int64_t context_end_ns(const struct track *track, int64_t from_ns, int64_t limit_ns)
{
	struct cursor at = track_step_at(track, from_ns);
	bool goes_back = limit_ns < from_ns;
	for (size_t i = 0; at.row && i < CONTEXT_STEPS; i++)
		(goes_back ? cursor_previous : cursor_next)(&at);
	return !at.row     ? limit_ns
	       : goes_back ? MAX(at.row->time_ns, limit_ns)
			   : MIN(at.row->time_ns, limit_ns);
}

static bool polls_within(const struct event_loop *loop, int64_t from_ns, int64_t to_ns)
{
	VEC_EACH(point, &loop->points)
		if (point->poll && point->to_ns >= from_ns && point->from_ns <= to_ns)
			return true;
	return false;
}

/* The whole context is read only if a stall may reach beyond the near part of it. */
static bool find_loop(struct search *search, const struct query *context, const char *clock)
{
	const struct query *query = search->query;
	const struct track *states = task_track(search->thread, LANETOP_ROLE_STATE);
	struct event_loop *loop = &search->loop;
	struct query near = *context;
	near.from_ns = context_end_ns(states, query->from_ns, context->from_ns);
	near.to_ns = context_end_ns(states, query->to_ns, context->to_ns);
	if (!event_loop_find(search->store, &near, search->thread, clock, loop))
		return false;
	if (!polls_within(loop, 0, FOREVER) ||
	    ((near.from_ns == context->from_ns || polls_within(loop, 0, query->from_ns)) &&
	     (near.to_ns == context->to_ns || polls_within(loop, query->to_ns, FOREVER))))
		return true;
	VEC_FREE(&loop->points);
	*loop = (struct event_loop){ .polls = 0 };
	return event_loop_find(search->store, context, search->thread, clock, loop);
}

static bool search_thread(struct search *search, const struct query *context, const char *clock,
			  stall_list *stalls)
{
	search->failed = !find_loop(search, context, clock);
	size_t before = SIZE_MAX;
	for (size_t i = 0; search->loop.polls && !search->failed && i < search->loop.points.count;
	     i++) {
		if (!search->loop.points.items[i].poll)
			continue;
		if (before != SIZE_MAX)
			examine_gap(search, (struct gap_of_polls){ before, .after = i }, stalls);
		before = i;
	}
	if (before != SIZE_MAX && search->thread->def.end_ns == FOREVER &&
	    context->to_ns == search->store->end_ns &&
	    context->to_ns - search->loop.points.items[before].to_ns >= SHORTEST_ONGOING_NS)
		add_stall(search, search->loop.points.items[before].to_ns, context->to_ns, stalls);
	VEC_FREE(&search->loop.points);
	VEC_FREE(&search->functions);
	map_free(&search->loop_functions);
	map_free(&search->counts);
	free(search->is_stalled);
	return !search->failed;
}

bool stalls_find(const struct store *store, const struct query *query, stall_list *stalls)
{
	struct query wider = { query->from_ns - STALL_CONTEXT_NS, query->to_ns + STALL_CONTEXT_NS,
			       .cancel = query->cancel };
	struct query context = query_clip(store, &wider);
	const char *clock = spending_new(store, query).clock;
	bool ok = true;
	EACH_CHOSEN_THREAD(thread, store, query)
		ok = ok && search_thread(&(struct search){ store, query, .thread = *thread },
					 &context, clock, stalls);
	return ok;
}
