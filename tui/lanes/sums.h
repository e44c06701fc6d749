/* Adds up the tracks of a lane in bins of time. [holds the read lock] */
#pragma once

#include "base/units.h"
#include "query/bins.h"
#include "tui/lanes/lane.h"
#include "tui/state/viewport.h"

/* What a lane's bins hold, which decides how a bin becomes a value. */
enum measure {
	MEASURE_STATES,
	MEASURE_BUSY,
	MEASURE_CLOCK,
	MEASURE_COUNT,
	MEASURE_WAITERS,
	MEASURE_LEVEL,
	MEASURE_NOTHING
};

/* The sums of a lane's tracks, with one bin for each cell. */
struct lane_sums {
	const struct store *store;
	struct bins bins;
	enum measure measure;
	const struct track *track; /* The first track that was added. */
	size_t tracks;
	double low, high; /* The values that are drawn as an empty cell and as a full cell. */
};

/* Whether the lane only stands for its members. */
bool lane_is_group(const struct lane *lane);
/* Fills in sums whose store and zeroed bins are set. */
void sums_fill(struct lane_sums *sums, const struct lane *lane);
/* Returns whether a task, which may be NULL, existed during a bin. */
bool sums_has_task(const struct lane_sums *sums, const struct task *task, size_t index);
/*
 * Returns a bin's value in CPUs, in events per second, or in the counter's unit. Returns NaN if the
 * value is not known.
 */
double sums_value(const struct lane_sums *sums, size_t index);

/* Returns the figure at the right of a lane, which describes the selected time. */
struct label lane_figure(const struct store *store, const struct viewport *view,
			 const struct lane *lane);
