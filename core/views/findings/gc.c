/* Finds a process that its garbage collector stops for much of the time, or once for long. */
#include "query/tracks.h"
#include "views/findings/rule.h"

#define SHARE_OF_RANGE 0.10
#define LONG_PAUSE_NS (200 * MS)

struct pauses {
	const struct track *track;
	int64_t count, total_ns, longest_ns;
};

static struct pauses add_up(const struct query *query, const struct track *track)
{
	struct pauses pauses = { .track = track };
	EACH_IN_RANGE(at, track, query) {
		int64_t ns = at.row->state == STATE_NONE ? 0 : MAX(query_step_ns(query, &at), 0);
		pauses.count += ns > 0;
		pauses.total_ns += ns;
		pauses.longest_ns = MAX(pauses.longest_ns, ns);
	}
	return pauses;
}

void rule_gc(struct findings *findings)
{
	const struct query *query = findings->query;
	struct pauses worst = { 0 };
	VEC_EACH(track, &findings->store->tracks) {
		if (!track_has_role(*track, LANETOP_ROLE_GC_PAUSE) || !(*track)->task ||
		    !query_has_track(query, *track))
			continue;
		struct pauses pauses = add_up(query, *track);
		worst = pauses.total_ns > worst.total_ns ? pauses : worst;
	}
	double range_ns = (double)(query->to_ns - query->from_ns);
	if (!worst.track ||
	    (worst.longest_ns < LONG_PAUSE_NS &&
	     !finding_matters(findings, (double)worst.total_ns, SHARE_OF_RANGE, range_ns)))
		return;
	double pct = percent((double)worst.total_ns, range_ns);
	SAY(findings,
	    "Garbage collection stops %s (%d) for %s%.0f%% of the time (%s), in %" PRId64
	    " pause%s; the longest took %s",
	    worst.track->task->def.name, worst.track->task->def.pid,
	    worst.track->def.estimated ? "about " : "", pct, duration((double)worst.total_ns).text,
	    worst.count, worst.count == 1 ? "" : "s", duration((double)worst.longest_ns).text);
	finding_add(findings, "gc", share_of_range(pct), &view_hotspots, NULL);
}
