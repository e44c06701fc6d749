/*
 * Chooses the period of an event, so that its samples keep to a rate without coming in bursts.
 * Bursts would all show the moments at which lanetop has just run. A zeroed struct is ready for
 * use. These functions only compute.
 */
#pragma once

#include "base/util.h"

struct thinning {
	size_t level;
	/* Since the period was last chosen: how often the event happened, and in how much time. */
	double occurrences;
	int64_t enabled_ns, timed_until_ns;
	bool is_enabled;
};

uint32_t thinning_period(const struct thinning *thinning);
void thinning_set_enabled(struct thinning *thinning, bool is_enabled, int64_t now_ns);
/* `occurrences` must cover the records up to `delivered_ns`. */
void thinning_update(struct thinning *thinning, double most_per_second, int64_t delivered_ns);
