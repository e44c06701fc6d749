#include "query/stacks/running_count.h"

#include "query/stacks/profile.h"
#include "query/track_merge.h"

static void count(struct census *census, enum state state, size_t one)
{
	census->running += state == STATE_RUNNING ? one : 0;
	census->active += state == STATE_RUNNING || state == STATE_RUNNABLE ? one : 0;
	census->known += state != STATE_NONE ? one : 0;
}

static bool pass(const struct census *census, int64_t *now_ns, int64_t until_ns)
{
	int64_t ns = until_ns - *now_ns;
	*now_ns = MAX(*now_ns, until_ns);
	return ns <= 0 || !census->known || !census->passed || census->passed(census, ns);
}

int census_take(const struct store *store, const struct query *query, struct census *census)
{
	feed_heap feeds = { 0 };
	bool whole = true;
	VEC_EACH(track, &store->tracks) {
		bool is_state =
			(*track)->series.steps && track_has_role(*track, LANETOP_ROLE_STATE);
		if ((is_state || (census->event && track_samples_event(*track, census->event))) &&
		    query_has_track(query, *track)) {
			whole &= feeds_add(&feeds, *track, query->from_ns);
			census->estimated |= is_state ? (*track)->def.estimated : 0;
		}
	}
	int64_t now_ns = query->from_ns;
	for (const struct feed *feed;
	     whole && (feed = feeds_first(&feeds, query->to_ns)) && !query_is_cancelled(query);
	     feeds_advance(&feeds)) {
		whole = pass(census, &now_ns, feed->at.row->time_ns);
		if (feed->track->series.steps) {
			count(census, feed->before, (size_t)-1);
			count(census, feed->at.row->state, 1);
		} else if (census->known) {
			whole &= census->sampled(census, feed->track, feed->at.row);
		}
	}
	whole = whole && pass(census, &now_ns, query->to_ns);
	VEC_FREE(&feeds);
	return whole ? 0 : -ENOMEM;
}
