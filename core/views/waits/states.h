/* The view states: how often each thread entered each state, and for how long. */
#ifndef VIEWS_WAITS_STATES_H
#define VIEWS_WAITS_STATES_H

#include "views/views.h"

struct state_row {
	struct task_cells task;
	const char *state;
	int64_t total_ns, count, mean_ns, max_ns;
};

#endif
