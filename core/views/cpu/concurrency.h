/* The view concurrency: for how long each number of threads ran at once. */
#pragma once

#include "query/stacks/cpu_work.h"
#include "views/views.h"

/* Row N is about N threads. */
struct concurrency_row {
	int64_t threads;
	int64_t running_ns;
	int64_t active_ns; /* the time in which this many threads were running or runnable */
	double running_pct;
	int64_t overhead_ns, cpus;
};

/* Runs the view, for a caller that has measured the work already. [holds the read lock] */
void concurrency_tabulate(const struct store *store, const struct query *query,
			  const struct cpu_work *work, struct table *table);
