#include "query/stacks/unsampled.h"

#include "query/tracks.h"
#include "query/usage.h"

static double sampled_ns(const struct query *query, const struct track *track, const char *event)
{
	if (!track_samples_event(track, event))
		return 0;
	return query->filter.cpus ? usage_on_chosen_cpus(query, track)
				  : query_totals(query, track).sum;
}

/*
 * The kernel's total is read only now and then, so it is compared with the samples between two
 * readings.
 */
static double unsampled_by_total(const struct store *store, const struct query *query,
				 const char *event)
{
	const struct track *total = usage_total_track(store, query);
	struct cursor last = total ? series_at(&total->series, query->to_ns) : (struct cursor){ 0 };
	if (!last.row)
		return 0;
	struct cursor first = series_from(&total->series, query->from_ns);
	struct query inner = *query;
	inner.from_ns =
		first.row->time_ns < query->from_ns ? cursor_end_ns(&first) : first.row->time_ns;
	inner.to_ns = last.row->time_ns;
	double left_ns = (double)usage_by_total(&inner, total).ns;
	VEC_EACH(track, &store->tracks)
		left_ns -= sampled_ns(&inner, *track, event);
	return left_ns;
}

/* A time no longer than `least_ns`, which is the weight of one sample, is only a rounding error. */
static bool add_unsampled(struct profile *profile, const struct task *thread, double ns,
			  double least_ns)
{
	struct weighed_stack unsampled = { thread, UNSAMPLED_STACK, .weight = ns,
					   .comm = thread ? thread->def.name : NULL };
	return ns <= least_ns || VEC_PUSH(&profile->stacks, unsampled);
}

/* Returns false if nothing is known of the thread's states. */
static bool unsampled_of_thread(const struct query *query, const struct task *thread,
				const char *event, double *ns)
{
	struct usage usage = query_has_task(query, thread) ? usage_of_thread(query, thread)
							   : (struct usage){ 0 };
	*ns = (double)usage.ns;
	VEC_EACH(track, &thread->tracks)
		*ns -= usage.known ? sampled_ns(query, *track, event) : 0;
	return usage.known;
}

/*
 * Time that a hypervisor stole was never the program's. It is known only for all threads together,
 * so each thread loses the same share.
 */
static double share_not_stolen(const struct store *store, const struct query *query,
			       const char *event)
{
	struct query all = { .from_ns = query->from_ns, .to_ns = query->to_ns };
	double stolen_ns = (double)(usage_stolen(store, &all).ns - usage_unseen(store, &all).ns);
	if (stolen_ns <= 0)
		return 1;
	double left_ns = 0;
	bool known = false;
	VEC_EACH(task, &store->tasks) {
		double ns;
		known |= unsampled_of_thread(&all, *task, event, &ns);
		left_ns += ns;
	}
	left_ns = known ? left_ns : unsampled_by_total(store, &all, event);
	return left_ns > stolen_ns ? 1 - stolen_ns / left_ns : 0;
}

bool profile_add_unsampled(const struct store *store, const struct query *query, bool by_thread,
			   struct profile *profile)
{
	if (!profile->clock || query->filter.running || query->filter.modules ||
	    query->filter.functions || query->filter.on_stack)
		return true;
	double period_ns = profile->samples ? profile->weight / (double)profile->samples : 0;
	double share = share_not_stolen(store, query, profile->clock);
	double left_ns = 0;
	bool known = false;
	VEC_EACH(task, &store->tasks) {
		double ns;
		if (!unsampled_of_thread(query, *task, profile->clock, &ns))
			continue;
		known = true;
		left_ns += ns;
		if (by_thread && !add_unsampled(profile, *task, ns * share, 0))
			return false;
	}
	if (!known)
		left_ns = unsampled_by_total(store, query, profile->clock);
	profile->lacks_unsampled = !known && profile->samples && !usage_total_track(store, query);
	double unseen_ns =
		(double)MAX(usage_unseen(store, query).ns - usage_stolen(store, query).ns, 0);
	double shared_ns = known && by_thread ? 0 : left_ns * share;
	return add_unsampled(profile, NULL, unseen_ns + shared_ns, period_ns);
}
