#include "query/thread_times.h"

#include "query/tracks.h"

/*
 * A running total is read only now and then. Returns the part of the step at `time_ns` that lies
 * before that time, going by the thread's switches, and sets *start_ns to the start of the step.
 */
static double part_before(const struct track *total, const struct track *states, int64_t time_ns,
			  int64_t *start_ns)
{
	struct cursor at = series_at(&total->series, time_ns);
	*start_ns = time_ns;
	if (!at.row || !(at.row->value > 0) || cursor_end_ns(&at) == FOREVER)
		return 0;
	*start_ns = at.row->time_ns;
	int64_t end_ns = cursor_end_ns(&at);
	int64_t before = series_totals(&states->series, *start_ns, time_ns).count[STATE_RUNNING];
	int64_t all = series_totals(&states->series, *start_ns, end_ns).count[STATE_RUNNING];
	return at.row->value * (double)(end_ns - *start_ns) * (double)before / (double)MAX(all, 1);
}

static int64_t switching_ns(const struct query *query, const struct task *thread,
			    const struct track *states)
{
	const struct track *total = task_track(thread, LANETOP_ROLE_SWITCHING);
	if (!total)
		return 0;
	int64_t from_ns;
	int64_t to_ns;
	double sum = part_before(total, states, query->to_ns, &to_ns) -
		     part_before(total, states, query->from_ns, &from_ns);
	sum += series_totals(&total->series, from_ns, to_ns).sum;
	return llround(fmin(fmax(sum / (double)SECOND, 0), (double)LATEST_NS));
}

struct thread_times thread_times(const struct query *query, const struct task *thread)
{
	const struct track *states = task_track(thread, LANETOP_ROLE_STATE);
	struct totals totals = query_totals(query, states);
	struct thread_times times = { .known_ns = totals_known_ns(&totals),
				      .switches = totals.count[STATE_RUNNING],
				      .states = states };
	memcpy(times.ns, totals.ns, sizeof(times.ns));

	struct totals unseen =
		query_totals(query, task_track(thread, LANETOP_ROLE_SKIPPED_SWITCHES));
	times.switches += llround(fmin(fmax(unseen.sum / (double)SECOND, 0), (double)LATEST_NS));

	/* That time comes just before a slice. If wake-ups are not seen, it lies in a sleep. */
	int64_t left_ns = times.switches ? switching_ns(query, thread, states) : 0;
	enum state first =
		track_estimates(states, STATE_RUNNABLE) ? STATE_SLEEPING : STATE_RUNNABLE;
	const enum state order[] = { first, STATE_RUNNABLE, STATE_SLEEPING, STATE_BLOCKED };
	for (size_t i = 0; i < COUNT_OF(order); i++) {
		enum state state = order[i];
		int64_t moved_ns = MIN(left_ns - times.switching_ns, times.ns[state]);
		times.ns[state] -= moved_ns;
		times.switching_ns += moved_ns;
	}
	times.ns[STATE_RUNNING] += times.switching_ns;
	return times;
}
