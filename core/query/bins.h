/*
 * Adds tracks up in equal bins of time, for drawing. The time that this takes is proportional to
 * the number of bins, and not to the number of rows. [holds the read lock]
 */
#pragma once

#include "store/store.h"

struct bin {
	int64_t ns[STATE_NONE]; /* the time in each state, for a track of steps */
	int64_t count;          /* the number of points, or of steps that begin here */
	double sum;             /* as in struct totals */
	int64_t not_collected_ns;
	bool lost;
	bool is_estimated; /* it includes an estimate of skipped waits */
};

struct bins {
	int64_t from_ns, step_ns;
	size_t count;
	struct bin *items; /* The caller provides these, zeroed. */
};

void bins_add_track(struct bins *bins, const struct store *store, const struct track *track);
/*
 * Marks the bins in which a track's samples were lost. With `is_drawn`, it marks every other kind
 * of gap too.
 */
void bins_add_gaps(struct bins *bins, const struct store *store, const struct track *track,
		   bool is_drawn);
/* How much of a bin lies inside the run, and inside [from_ns, to_ns). */
int64_t bins_overlap_ns(const struct bins *bins, const struct store *store, size_t index,
			int64_t from_ns, int64_t to_ns);

static inline int64_t bin_known_ns(const struct bin *bin)
{
	int64_t known_ns = 0;
	for (int state = 0; state < STATE_NONE; state++)
		known_ns += bin->ns[state];
	return known_ns;
}
