/* The view threads: how long each thread was in each state. */
#pragma once

#include "views/views.h"

struct thread_row {
	struct task_cells task;
	int64_t running_ns, runnable_ns, sleeping_ns, blocked_ns, switches;
	int64_t unknown_ns; /* The thread existed, but its state is not known. */
	int64_t lock_wait_ns, io_wait_ns;
	const char *waited_most_on;
};

/* The offset of the member that holds the time in a state, from STATE_RUNNING to STATE_BLOCKED. */
static inline size_t thread_row_offset(enum state state)
{
	return offsetof(struct thread_row, running_ns) + (state - STATE_RUNNING) * sizeof(int64_t);
}
