#include "query/stacks/running_count.h"

#include "query/track_merge.h"
#include "query/tracks.h"

static void adjust(struct running_count *count, enum state state, size_t one)
{
	count->running += state == STATE_RUNNING ? one : 0;
	count->active += state == STATE_RUNNING || state == STATE_RUNNABLE ? one : 0;
	count->known += state != STATE_NONE ? one : 0;
}

/* Reports the time up to `until_ns`, in which the counts did not change. */
static bool pass(const struct running_count *count, int64_t *now_ns, int64_t until_ns)
{
	int64_t ns = until_ns - *now_ns;
	*now_ns = MAX(*now_ns, until_ns);
	return ns <= 0 || !count->known || !count->passed || count->passed(count, ns);
}

bool running_count_scan(const struct store *store, const struct query *query,
			struct running_count *count)
{
	SCOPED_VEC track_merge merge = { 0 };
	bool ok = true;
	VEC_EACH(track, &store->tracks) {
		bool is_state =
			(*track)->series.steps && track_has_role(*track, LANETOP_ROLE_STATE);
		if ((is_state || (count->event && track_samples_event(*track, count->event))) &&
		    query_has_track(query, *track)) {
			ok &= track_merge_add(&merge, *track, query);
			count->estimated |= is_state ? (*track)->def.estimated : 0;
		}
	}
	int64_t now_ns = query->from_ns;
	for (const struct merged_row *next; ok && (next = track_merge_first(&merge, query));
	     track_merge_advance(&merge)) {
		ok = pass(count, &now_ns, next->at.row->time_ns);
		if (next->track->series.steps) {
			adjust(count, next->before, (size_t)-1);
			adjust(count, next->at.row->state, 1);
		} else if (count->known) {
			ok &= count->sampled(count, next->track, next->at.row);
		}
	}
	return ok && pass(count, &now_ns, query->to_ns);
}
