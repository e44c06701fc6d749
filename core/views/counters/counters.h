/* The view counters: the statistics of each counter track, weighted by time. */
#pragma once

#include "views/views.h"

struct counter_row {
	struct task_cells task;
	const char *track, *role, *unit, *plugin;
	const char *of; /* the name and id of the task that it belongs to, or "" */
	int64_t id;     /* of the track */
	double min, mean, max, p95, last, total;
	bool is_own_cost; /* It measures lanetop, and not the target. */
};
