/* Finds a cgroup that its CPU quota held back. */
#include "query/usage.h"
#include "views/findings/rule.h"

/*
 * A cgroup's counters are named "... of PATH". Returns " PATH", or "" for the target's own cgroup.
 */
static const char *cgroup_of(const struct track *track)
{
	const char *of = strstr(track->name, " of ");
	return of ? of + strlen(" of") : "";
}

/* The kernel adds up the throttled time of all CPUs, which is about what the threads lose. */
static void check_cgroup(struct findings *findings, const struct track *track)
{
	const struct query *query = findings->query;
	double ns = (double)usage_by_total(query, track).ns;
	double quota_pct = NAN;
	if (!finding_matters(findings, ns, 0, 0))
		return;
	VEC_EACH(quota, &findings->store->tracks)
		if (track_has_role(*quota, LANETOP_ROLE_QUOTA) &&
		    strcmp(cgroup_of(*quota), cgroup_of(track)) == 0)
			series_extremes(&(*quota)->series, query->from_ns, query->to_ns, &quota_pct,
					&(double){ 0 });
	/* The kernel may count a CPU as throttled although no thread is waiting for it. */
	if (!store_is_wide(findings->store) && findings->evidence->known_ns > 0 &&
	    !findings->evidence->estimated)
		ns = fmin(ns, findings->evidence->state_ns[STATE_RUNNABLE]);
	SAY(findings, "The cgroup%s was throttled for ", cgroup_of(track));
	struct share share = say_thread_time(findings, ns);
	if (!isnan(quota_pct))
		SAY(findings, ", by its quota of %.3g CPUs", quota_pct / 100);
	/* A quota holds back all the threads that are ready to run. */
	if (!store_is_wide(findings->store))
		share.rank_pct =
			fmax(share.rank_pct,
			     percent_of_thread_time(findings,
						    findings->evidence->state_ns[STATE_RUNNABLE]));
	finding_add(findings, "throttled", share, &view_counters, NULL);
}

void rule_throttled(struct findings *findings)
{
	VEC_EACH(track, &findings->store->tracks)
		if (track_is_counter(*track) && track_has_role(*track, LANETOP_ROLE_THROTTLED))
			check_cgroup(findings, *track);
}
