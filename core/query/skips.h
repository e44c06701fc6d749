/*
 * To keep to a budget for overhead, a run may skip the events of switches for stretches of time.
 * In such a stretch only long waits are recorded. The short ones are estimated from the sampled
 * stretch just before it, which is called its stand-in. [holds the read lock]
 */
#pragma once

#include "base/vec.h"
#include "query/query.h"
#include "query/table.h"

struct stand_in {
	int64_t from_ns, to_ns;
	double weight; /* how many times its slices count, on top of the one time that they happened
			*/
};

typedef VEC(struct stand_in) stand_in_list;

/* How much of a range was skipped. */
int64_t query_skipped_ns(const struct store *store, const struct query *query);
/*
 * Like states_were_lost, for a view that needs the single slices and not only their totals. Where
 * events were skipped, the order and the lengths of the slices are guesses.
 */
bool slices_are_estimated(const struct store *store, const struct query *query,
			  struct table *table);
/*
 * Appends the stand-ins for what a track lacks in a range, in time order. They may lie outside the
 * range. The track is one of a thread's waits, or of a lock. Returns false if memory ran out.
 */
bool skips_find_stand_ins(const struct track *skips, const struct track *track, int64_t from_ns,
			  int64_t to_ns, stand_in_list *out);
/* What a range lacks of the totals of such a track. `skips` may be NULL. */
struct lacking {
	int64_t ns;
	double sum; /* as in struct totals */
};

struct lacking skips_lacking(const struct track *skips, const struct track *track, int64_t from_ns,
			     int64_t to_ns);
/* The track of skipped stretches, or NULL if the run has none. */
const struct track *skips_track(const struct store *store);
