/* The view threads: how long each thread was in each state. */
#pragma once

#include "views/views.h"

struct thread_row {
	struct task_cells task;
	int64_t ns[STATE_NONE]; /* the time in each state from STATE_RUNNING on */
	int64_t switches;
	int64_t unknown_ns;               /* The thread existed, but its state is not known. */
	int64_t lock_wait_ns, io_wait_ns; /* parts of the time sleeping and blocked */
	int64_t switching_ns;             /* a part of the running time; see struct thread_times */
	int64_t samples;
	const char *waited_most_on;
};
