/* The view states: how often each thread entered each state, and for how long. */
#pragma once

#include "views/views.h"

struct state_row {
	struct task_cells task;
	const char *state;
	int64_t total_ns, count, mean_ns, max_ns;
};
