#include "query/skips.h"

#include "query/losses.h"
#include "query/tracks.h"

/* A wait of this length is usually caught in a skipped stretch, so it stands in for no other. */
#define LONG_WAIT_NS (50 * MS)
#define SHORTEST_STAND_IN_NS (2 * MS)
/* If long waits fill a sampled stretch, so many earlier ones are tried, and then the next one. */
#define MOST_EARLIER 2

const struct track *skips_track(const struct store *store)
{
	const struct track *track = track_of_run(store, ROLE_SKIPPED);
	return track && track->def.kind == LANETOP_TRACK_SLICES ? track : NULL;
}

int64_t query_skipped_ns(const struct store *store, const struct query *query)
{
	struct totals totals = query_totals(query, skips_track(store));
	return totals_known_ns(&totals);
}

bool slices_are_estimated(const struct store *store, const struct query *query, struct table *table)
{
	return states_were_lost(store, query, table) || query_skipped_ns(store, query);
}

/* A thread is in one wait at a time, so all of its tracks of waits belong together. */
static bool belongs_with(const struct track *track, const struct track *other)
{
	return other == track || (track_has_role(track, LANETOP_ROLE_WAIT) &&
				  track_has_role(other, LANETOP_ROLE_WAIT));
}

static int64_t known_ns(const struct track *track, int64_t from_ns, int64_t to_ns)
{
	struct totals totals = series_totals(&track->series, from_ns, to_ns);
	return totals_known_ns(&totals);
}

static void leave_out_long_waits(const struct track *track, int64_t skip_ns, struct stand_in *out)
{
	struct cursor first = track_step_at(track, out->from_ns);
	if (first.row && cursor_end_ns(&first) - first.row->time_ns >= LONG_WAIT_NS)
		out->from_ns = cursor_end_ns(&first);
	struct cursor last = track_step_at(track, skip_ns - 1);
	if (last.row && track_step_at(track, skip_ns).row)
		out->to_ns = MIN(out->to_ns, last.row->time_ns);
}

/* A skipped stretch has the length of its stand-in as its value. */
static struct stand_in sampled_before(const struct row *skip, const struct track *track)
{
	if (!skip || skip->state == STATE_NONE ||
	    !(skip->value > 0 && skip->value <= (double)skip->time_ns))
		return (struct stand_in){ 0 };
	struct stand_in found = { .from_ns = skip->time_ns - (int64_t)skip->value, skip->time_ns };
	VEC_EACH(other, &track->task->tracks)
		if (belongs_with(track, *other))
			leave_out_long_waits(*other, skip->time_ns, &found);
	found.from_ns = MAX(found.from_ns, track->task->def.start_ns);
	return found;
}

static bool is_usable(struct stand_in stand_in)
{
	return stand_in.to_ns - stand_in.from_ns >= SHORTEST_STAND_IN_NS;
}

/* Holes and skipped stretches take turns on their track. */
static struct stand_in stand_in_for(struct cursor skip, const struct track *track)
{
	struct stand_in found = sampled_before(skip.row, track);
	struct cursor at = skip;
	for (int i = 0; i < 2 * MOST_EARLIER && at.row && !is_usable(found); i++) {
		cursor_previous(&at);
		found = sampled_before(at.row, track);
	}
	for (int i = 0; i < 2 && skip.row && !is_usable(found); i++) {
		cursor_next(&skip);
		found = sampled_before(skip.row, track);
	}
	return found;
}

bool skips_find_stand_ins(const struct track *skips, const struct track *track, int64_t from_ns,
			  int64_t to_ns, stand_in_list *out)
{
	if (!skips || !track->task)
		return true;
	struct query range = { .from_ns = MAX(from_ns, track->task->def.start_ns),
			       .to_ns = MIN(to_ns, track->task->def.end_ns) };
	EACH_IN_RANGE(at, skips, &range) {
		int64_t start_ns = MAX(at.row->time_ns, range.from_ns);
		int64_t end_ns = MIN(cursor_end_ns(&at), range.to_ns);
		int64_t unknown_ns = at.row->state == STATE_NONE ? 0 : end_ns - start_ns;
		VEC_EACH(other, &track->task->tracks)
			if (unknown_ns > 0 && belongs_with(track, *other))
				unknown_ns -= known_ns(*other, start_ns, end_ns);
		struct stand_in found =
			unknown_ns > 0 ? stand_in_for(at, track) : (struct stand_in){ 0 };
		if (!is_usable(found))
			continue;
		found.weight = (double)unknown_ns / (double)(found.to_ns - found.from_ns);
		if (!VEC_PUSH(out, found))
			return false;
	}
	return true;
}

struct lacking skips_lacking(const struct track *skips, const struct track *track, int64_t from_ns,
			     int64_t to_ns)
{
	SCOPED_VEC stand_in_list stand_ins = { 0 };
	skips_find_stand_ins(skips, track, from_ns, to_ns, &stand_ins);
	struct lacking lacking = { 0 };
	VEC_EACH(each, &stand_ins) {
		struct totals totals = series_totals(&track->series, each->from_ns, each->to_ns);
		lacking.ns += llround(each->weight * (double)totals_known_ns(&totals));
		lacking.sum += each->weight * totals.sum;
	}
	return lacking;
}
