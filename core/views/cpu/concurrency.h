/* The view concurrency: for how long each number of threads ran at once. */
#pragma once

#include "views/views.h"

/* Row N is about N threads. */
struct concurrency_row {
	int64_t threads;
	int64_t running_ns;
	int64_t active_ns; /* the time in which this many threads were running or runnable */
	double running_pct;
	int64_t overhead_ns, cpus;
};
