#include "query/usage.h"

#include "query/losses.h"
#include "query/thread_times.h"
#include "query/tracks.h"
#include "store/digest.h"

/* The kernel's total and the threads' slices are read at different moments, and differ this much.
 */
#define NOISE_NS (5 * MS)
#define NOISE_DIVISOR 200

struct on_cpus {
	const struct filter *filter;
	bool is_states;
	double ns;
};

static bool add_if_chosen(void *user, const struct tally *tally)
{
	struct on_cpus *sum = user;
	if ((!sum->is_states || tally->state == STATE_RUNNING) &&
	    filter_has_cpu(sum->filter, tally->cpu))
		sum->ns += tally->weight;
	return true;
}

/*
 * The weight of a track's samples, or of its running slices, on the CPUs that the filter chooses.
 */
static double usage_on_chosen_cpus(const struct query *query, const struct track *track)
{
	struct on_cpus sum = { &query->filter, track_has_role(track, LANETOP_ROLE_STATE), 0 };
	series_tally(&track->series, query->from_ns, query->to_ns, add_if_chosen, &sum);
	return sum.ns;
}

static struct usage usage_of_times(const struct query *query, const struct thread_times *times)
{
	struct usage usage = { times->known_ns > 0, track_estimates(times->states, STATE_RUNNING),
			       times->ns[STATE_RUNNING] };
	if (query->filter.cpus && times->states)
		usage.ns = llround(usage_on_chosen_cpus(query, times->states));
	return usage;
}

struct usage usage_of_thread(const struct query *query, const struct task *thread)
{
	struct thread_times times = thread_times(query, thread);
	return usage_of_times(query, &times);
}

double usage_sampled_ns(const struct query *query, const struct task *thread, const char *clock)
{
	double ns = 0;
	VEC_EACH(track, &thread->tracks)
		if (track_samples_event(*track, clock))
			ns += query->filter.cpus ? usage_on_chosen_cpus(query, *track)
						 : query_totals(query, *track).sum;
	/* Another tool's file can give its samples any weight. */
	return fmin(fmax(ns, 0), (double)LATEST_NS);
}

static bool is_inside_step(const struct track *track, int64_t time_ns)
{
	const struct row *row = track_step_at(track, time_ns).row;
	return row && row->time_ns != time_ns;
}

struct usage usage_by_total(const struct query *query, const struct track *track)
{
	struct totals totals = query_totals(query, track);
	double ns = totals.sum / (double)SECOND;
	bool fits = fabs(ns) < 0x1p62;
	bool is_estimate =
		is_inside_step(track, query->from_ns) || is_inside_step(track, query->to_ns);
	return (struct usage){ totals_known_ns(&totals) > 0 && fits, is_estimate,
			       fits ? llround(ns) : 0 };
}

const struct track *usage_total_track(const struct store *store, const struct query *query)
{
	bool is_narrowed = filter_has_tasks(&query->filter) || query->filter.cpus;
	return is_narrowed ? NULL : track_of_run(store, LANETOP_ROLE_CPU_TIME);
}

struct query usage_between_readings(const struct query *query, const struct track *total)
{
	struct query inner = *query;
	struct cursor first = series_from(&total->series, query->from_ns);
	struct cursor last = series_at(&total->series, query->to_ns);
	inner.to_ns = inner.from_ns = query->from_ns;
	if (!last.row || last.row->time_ns <= query->from_ns)
		return inner;
	inner.from_ns =
		first.row->time_ns < query->from_ns ? cursor_end_ns(&first) : first.row->time_ns;
	inner.to_ns = last.row->time_ns;
	return inner;
}

static struct cpu_time sum_of_threads(const struct store *store, const struct query *query)
{
	struct cpu_time time = { 0 };
	EACH_CHOSEN_THREAD(thread, store, query) {
		struct thread_times times = thread_times(query, *thread);
		struct usage usage = usage_of_times(query, &times);
		time.all.known |= usage.known;
		time.all.estimated |= usage.estimated;
		time.all.ns += usage.ns;
		time.switching_ns += query->filter.cpus ? 0 : times.switching_ns;
	}
	return time;
}

/* The kernel's own total is perf's count, plus what only the kernel saw, less what was stolen. */
static struct cpu_time kernel_total(const struct store *store, const struct query *query,
				    const struct track *count)
{
	struct cpu_time time = {
		usage_by_total(query, count),
		.unseen = usage_by_total(query, track_of_run(store, LANETOP_ROLE_UNSEEN)),
		.stolen = usage_by_total(query, track_of_run(store, LANETOP_ROLE_STOLEN))
	};
	time.stolen.estimated = time.stolen.ns > 0;
	time.all.ns = MAX(time.all.ns + time.unseen.ns - time.stolen.ns, 0);
	return time;
}

static struct cpu_time measure_without_samples(const struct store *store, const struct query *query)
{
	const struct track *count = usage_total_track(store, query);
	struct cpu_time time = sum_of_threads(store, query);
	time.all.estimated |= query_lost_events(store, query, LANETOP_ROLE_STATE);
	if (filter_has_tasks(&query->filter) || query->filter.cpus)
		return time;
	struct cpu_time kernel = kernel_total(store, query, count);
	if (!time.all.known)
		return kernel;
	time.stolen = kernel.stolen;
	time.stolen.ns = MIN(time.stolen.ns, time.all.ns);
	time.all.ns -= time.stolen.ns;
	if (!kernel.all.known)
		return time;

	/* Slices suit any range. The kernel's total adds what they lack between its readings. */
	struct query inner = usage_between_readings(query, count);
	int64_t running_ns = sum_of_threads(store, &inner).all.ns;
	struct cpu_time exact = kernel_total(store, &inner, count);
	int64_t lacking_ns = exact.all.ns + exact.stolen.ns - running_ns;
	if (llabs(lacking_ns) < MAX(NOISE_NS, running_ns / NOISE_DIVISOR))
		lacking_ns = 0;
	time.unseen = (struct usage){ true, false, MAX(lacking_ns, 0) };
	/* Where perf could not count, only the slices show how much was stolen from the target. */
	struct usage of_machine =
		usage_by_total(&inner, track_of_run(store, LANETOP_ROLE_MACHINE_STOLEN));
	int64_t more_stolen_ns = MAX(MIN(MIN(-lacking_ns, of_machine.ns), time.all.ns), 0);
	time.stolen.ns += more_stolen_ns;
	time.stolen.estimated |= more_stolen_ns > 0;
	time.all.ns += time.unseen.ns - more_stolen_ns;
	time.all.estimated &= kernel.all.estimated;
	return time;
}

static bool samples_a_clock(const struct track *track)
{
	return track_samples_event(track, NULL) && strcmp(track->unit, "ns") == 0;
}

struct cpu_time cpu_time_measure(const struct store *store, const struct query *query)
{
	struct cpu_time time = measure_without_samples(store, query);
	const struct track *clock = time.all.known ? NULL : track_find(store, samples_a_clock);
	if (!clock)
		return time;
	double ns = 0;
	EACH_CHOSEN_THREAD(thread, store, query)
		ns += usage_sampled_ns(query, *thread, clock->name);
	time.all = (struct usage){ ns > 0, true, llround(fmin(ns, 0x1p62)) };
	return time;
}

double usage_slowdown_pct(const struct store *store, const struct query *query)
{
	struct totals totals = query_totals(query, track_of_run(store, ROLE_LOST_TIME));
	double lost_pct = totals.sum / (double)totals_known_ns(&totals);
	return lost_pct >= 0 && lost_pct < 100 ? 100 * lost_pct / (100 - lost_pct) : NAN;
}
