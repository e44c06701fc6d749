#include "query/usage.h"

#include "query/tracks.h"
#include "store/digest.h"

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

double usage_on_chosen_cpus(const struct query *query, const struct track *track)
{
	struct on_cpus sum = { &query->filter, track_has_role(track, LANETOP_ROLE_STATE), 0 };
	series_tally(&track->series, query->from_ns, query->to_ns, add_if_chosen, &sum);
	return sum.ns;
}

struct usage usage_of_thread(const struct query *query, const struct task *thread)
{
	const struct track *track = task_track(thread, LANETOP_ROLE_STATE);
	if (!track)
		return (struct usage){ 0 };
	struct totals totals = query_totals(query, track);
	struct usage usage = { totals_known_ns(&totals) > 0, track_estimates(track, STATE_RUNNING),
			       totals.ns[STATE_RUNNING] };
	if (query->filter.cpus)
		usage.ns = llround(usage_on_chosen_cpus(query, track));
	return usage;
}

struct usage usage_by_states(const struct store *store, const struct query *query)
{
	struct usage all = { 0 };
	VEC_EACH(task, &store->tasks) {
		if (!query_has_task(query, *task))
			continue;
		struct usage usage = usage_of_thread(query, *task);
		all.known |= usage.known;
		all.estimated |= usage.estimated;
		all.ns += usage.ns;
	}
	return all;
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

struct usage usage_stolen(const struct store *store, const struct query *query)
{
	struct usage stolen = usage_by_total(query, track_of_run(store, LANETOP_ROLE_STOLEN));
	stolen.estimated = stolen.ns > 0;
	return stolen;
}

struct usage usage_unseen(const struct store *store, const struct query *query)
{
	const struct track *unseen = track_of_run(store, LANETOP_ROLE_UNSEEN);
	return usage_by_total(query, usage_total_track(store, query) ? unseen : NULL);
}
