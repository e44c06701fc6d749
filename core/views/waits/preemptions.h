/* The view preemptions: what a CPU did while a thread was waiting for it. */
#pragma once

#include "views/views.h"

struct preemption_row {
	struct task_cells task;
	/* If no thread ran instead, the name says why in square brackets, and the ids are unknown.
	 */
	struct task_cells by;
	int64_t runnable_ns;
	bool is_by_outsider; /* The other thread is known, and is not the target's. */
};

/*
 * Fills in only the rows of programs outside the target, merged by name. The whole view can have a
 * row for each pair of threads.
 */
void preemptions_by_outsiders(const struct store *store, const struct query *query,
			      struct table *table);
