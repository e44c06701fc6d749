#include "query/losses.h"

#include "base/text.h"

bool roles_include(const char *roles, const char *role)
{
	return !roles || text_list_has(roles, ",", role);
}

/*
 * Whether a gap concerns a track with one of these roles. `by_source` remembers the answer for each
 * plugin: 1 for no, and 2 for yes.
 */
static bool concerns(const struct store *store, const struct gap *gap, const char *roles,
		     struct map *by_source)
{
	if (!roles || (!gap->source && !gap->track))
		return true;
	if (gap->track) {
		const struct track *track = map_pointer(&store->tracks_by_id, gap->track);
		return track && roles_include(roles, track->role);
	}
	struct map_slot *slot = map_insert(by_source, gap->source);
	if (slot && !slot->number) {
		slot->number = 1;
		VEC_EACH(track, &store->tracks)
			if (slot->number == 1 && (*track)->def.source == gap->source &&
			    roles_include(roles, (*track)->role))
				slot->number = 2;
	}
	return !slot || slot->number == 2;
}

/*
 * A gap's count is shared out by time, in such a way that neighbouring ranges add up to the whole.
 */
static int64_t lost_before(const struct gap *gap, int64_t time_ns)
{
	if (time_ns <= gap->from_ns || time_ns >= gap->to_ns)
		return time_ns > gap->from_ns ? gap->count : 0;
	return (int64_t)((double)gap->count * (double)(time_ns - gap->from_ns) /
			 (double)(gap->to_ns - gap->from_ns));
}

struct losses query_losses(const struct store *store, const struct query *query, const char *roles)
{
	struct losses losses = { 0 };
	SCOPED(map_free) struct map by_source = { 0 };
	int64_t counted_ns[GAP_KIND_COUNT] = { 0 };
	/* A loss is noticed a moment after the run's end, so a range up to the end includes it. */
	int64_t to_ns = query->to_ns < store->end_ns ? query->to_ns : FOREVER;
	VEC_EACH(gap, &store->gaps) {
		bool overlaps = gap->from_ns < query->to_ns &&
				(gap->to_ns > query->from_ns ||
				 (gap->count && gap->from_ns == query->from_ns));
		if (!overlaps || !concerns(store, gap, roles, &by_source))
			continue;
		losses.any[gap->kind] = true;
		losses.count[gap->kind] +=
			lost_before(gap, to_ns) - lost_before(gap, query->from_ns);
		losses.split |= gap->count && (gap->from_ns < query->from_ns || gap->to_ns > to_ns);
		int64_t start_ns = MAX(MAX(gap->from_ns, query->from_ns), counted_ns[gap->kind]);
		counted_ns[gap->kind] = MAX(start_ns, MIN(gap->to_ns, query->to_ns));
		losses.ns[gap->kind] += counted_ns[gap->kind] - start_ns;
	}
	return losses;
}

bool query_lost_events(const struct store *store, const struct query *query, const char *roles)
{
	return query_losses(store, query, roles).any[GAP_LOST_EVENTS];
}

int64_t query_collected_ns(const struct store *store, const struct query *query, const char *roles)
{
	struct losses losses = query_losses(store, query, roles);
	int64_t missing_ns = losses.ns[GAP_NOT_COLLECTED] + losses.ns[GAP_DAMAGED];
	return MAX(query->to_ns - query->from_ns - missing_ns, 0);
}

bool states_were_lost(const struct store *store, const struct query *query, struct table *table)
{
	bool has_states = false;
	for (size_t i = 0; !has_states && i < store->tracks.count; i++)
		has_states = track_has_role(store->tracks.items[i], LANETOP_ROLE_STATE);
	if (!has_states && store->tasks.count && !*store_fact(store, FACT_RECORDER))
		table_note(table, "No plugin followed thread states in this run; use the default "
				  "preset to get them.");
	return query_lost_events(store, query, LANETOP_ROLE_STATE);
}
