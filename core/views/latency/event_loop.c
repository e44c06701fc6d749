/*
 * A handler may also call poll, to wait for one answer. The loop's own poll is the commonest one.
 */
#include "views/latency/event_loop.h"

#include "base/text.h"
#include "query/stacks/stack_reader.h"
#include "query/tracks.h"
#include "query/waiting.h"

#define POLL_CALLS "epoll_wait epoll_pwait epoll_pwait2 poll ppoll select pselect6 io_uring_enter"
/* A program may call poll for one answer, but it sets up epoll only for a loop. */
#define FEWEST_POLLS 20
#define LONG_RUNNABLE_NS (5 * MS)

struct survey {
	const struct store *store;
	struct event_loop *loop;
	struct map answers; /* by stack or by label: 1 for no, and 2 for yes */
	bool uses_epoll;
};

/*
 * Two polls are at the same place if the C library's function and its caller have the same names.
 */
static uint64_t place_of(const struct store *store, uint32_t stack)
{
	struct node leaf = store_node(store, stack_without_kernel(store, stack));
	return pair_key(store_location(store, leaf.location).name,
			store_location(store, store_node(store, leaf.parent).location).name);
}

static bool is_in_poll(const struct store *store, uint32_t stack)
{
	struct location leaf = store_location(
		store, store_node(store, stack_without_kernel(store, stack)).location);
	const char *name = store_string(store, leaf.name);
	return !frame_is_own_code(leaf.traits) &&
	       text_list_has(POLL_CALLS " pselect", " ", name + strspn(name, "_"));
}

static bool is_poll_row(struct survey *survey, const struct row *row, bool is_sample)
{
	struct map_slot *answer =
		map_insert(&survey->answers, is_sample ? pair_key(1, row->stack) : row->label);
	if (answer && !answer->number)
		answer->number =
			1 + (is_sample ? is_in_poll(survey->store, row->stack)
				       : text_list_has(POLL_CALLS, " ",
						       store_string(survey->store, row->label)));
	return answer && answer->number == 2;
}

static bool add_wait(void *user, const struct wait *wait)
{
	struct survey *survey = user;
	bool polls =
		strcmp(wait->track->name, "poll") == 0 || is_poll_row(survey, wait->row, false);
	survey->uses_epoll |=
		polls && text_starts_with(store_string(survey->store, wait->row->label), "epoll_");
	return VEC_PUSH(&survey->loop->points,
			(struct loop_point){ wait->from_ns, wait->to_ns, wait->row->stack,
					     polls ? POLL_WAITED : NOT_A_POLL });
}

static bool add_samples(struct survey *survey, const struct query *query, const struct track *track)
{
	bool ok = true;
	EACH_IN_RANGE(at, track, query)
		ok = ok && VEC_PUSH(&survey->loop->points,
				    (struct loop_point){
					    at.row->time_ns, at.row->time_ns, at.row->stack,
					    is_poll_row(survey, at.row, true) ? POLL_SAMPLED
									      : NOT_A_POLL });
	return ok;
}

static bool add_traced_polls(struct survey *survey, const struct query *query,
			     const struct track *track)
{
	bool ok = true;
	EACH_IN_RANGE(at, track, query)
		if (at.row->state != STATE_NONE && is_poll_row(survey, at.row, false))
			ok = ok &&
			     VEC_PUSH(&survey->loop->points,
				      (struct loop_point){ at.row->time_ns,
							   MIN(cursor_end_ns(&at), query->to_ns),
							   at.row->stack, POLL_TRACED });
	return ok;
}

/* The wait for a CPU after a wake-up is a part of that wait, so these are only preemptions. */
static bool add_long_preemptions(struct survey *survey, const struct query *query,
				 const struct track *track)
{
	bool ok = true;
	enum state before = STATE_NONE;
	EACH_IN_RANGE(at, track, query) {
		if (at.row->state == STATE_RUNNABLE && before == STATE_RUNNING &&
		    query_step_ns(query, &at) >= LONG_RUNNABLE_NS)
			ok = ok &&
			     VEC_PUSH(&survey->loop->points,
				      (struct loop_point){ at.row->time_ns,
							   MIN(cursor_end_ns(&at), query->to_ns),
							   .stack = 0 });
		before = at.row->state;
	}
	return ok;
}

/* A poll without a stack is taken to be the loop's. So is any other sample at the loop's place. */
static bool keep_commonest_poll(const struct store *store, struct event_loop *loop)
{
	SCOPED(map_free) struct map votes = { 0 };
	uint64_t best = 0;
	VEC_EACH(point, &loop->points) {
		uint64_t place = point->poll && point->stack ? place_of(store, point->stack) : 0;
		if (place && !map_set_number(&votes, place, map_number(&votes, place) + 1))
			return false;
		if (map_number(&votes, place) > map_number(&votes, best)) {
			best = place;
			loop->poll_stack = point->stack;
		}
	}
	VEC_EACH(point, &loop->points) {
		bool is_there = point->stack ? best && place_of(store, point->stack) == best
					     : point->poll != NOT_A_POLL;
		point->poll = !is_there ? NOT_A_POLL : point->poll ? point->poll : POLL_SAMPLED;
		loop->polls += is_there;
	}
	return true;
}

static int by_time(const void *left, const void *right)
{
	return ORDER(*(const int64_t *)left, *(const int64_t *)right);
}

/* Between two samples of the poll there may have been many rounds, so those say nothing. */
static bool find_usual_time(struct event_loop *loop)
{
	SCOPED_VEC VEC(int64_t) gaps_ns = { 0 };
	const struct loop_point *last = NULL;
	VEC_EACH(point, &loop->points) {
		if (last && last->poll > POLL_SAMPLED && point->poll > POLL_SAMPLED &&
		    !VEC_PUSH(&gaps_ns, MAX(point->from_ns - last->to_ns, 0)))
			return false;
		last = point->poll ? point : last;
	}
	VEC_SORT(&gaps_ns, by_time);
	loop->usual_ns = 2 * gaps_ns.count >= FEWEST_POLLS ? gaps_ns.items[gaps_ns.count / 2] : 0;
	return true;
}

static bool has_any_poll(const struct event_loop *loop)
{
	VEC_EACH(point, &loop->points)
		if (point->poll)
			return true;
	return false;
}

static bool add_points(struct survey *survey, const struct query *query, const struct task *thread,
		       const char *clock)
{
	const struct track *calls = task_track(thread, LANETOP_ROLE_SYSCALL);
	if (calls && !add_traced_polls(survey, query, calls))
		return false;
	survey->loop->is_traced = survey->loop->points.count >= FEWEST_POLLS;
	if (survey->loop->is_traced)
		return true;
	survey->loop->points.count = 0;
	bool ok = true;
	VEC_EACH(track, &thread->tracks)
		if (ok && track_waits(*track))
			ok = waits_visit_track(survey->store, query, *track, add_wait, survey);
		else if (ok && clock && track_samples_event(*track, clock))
			ok = add_samples(survey, query, *track);
	const struct track *states = task_track(thread, LANETOP_ROLE_STATE);
	return ok && (!states || !has_any_poll(survey->loop) ||
		      add_long_preemptions(survey, query, states));
}

bool event_loop_find(const struct store *store, const struct query *query,
		     const struct task *thread, const char *clock, struct event_loop *loop)
{
	struct survey survey = { store, .loop = loop };
	bool ok = add_points(&survey, query, thread, clock);
	map_free(&survey.answers);
	if (!ok || !has_any_poll(loop))
		return ok;
	VEC_SORT(&loop->points, by_time); /* A point starts with its time. */
	ok = keep_commonest_poll(store, loop) && find_usual_time(loop);
	loop->polls = loop->polls >= FEWEST_POLLS || survey.uses_epoll ? loop->polls : 0;
	return ok;
}
