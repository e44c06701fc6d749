/* The view summary: the whole range in one row. */
#pragma once

#include "views/views.h"

struct summary_row {
	int64_t start_monotonic_ns, duration_ns, cpu_ns, processes, threads;
	int64_t samples, truncated_samples, lost_samples, lost_events;
	int64_t own_cpu_ns, stolen_ns, unseen_ns, switching_ns, collected_ns, cpus;
	const char *event, *target;
	double slowdown_pct;
	int64_t skipped_ns;
};
