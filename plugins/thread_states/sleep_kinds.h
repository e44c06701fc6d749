/*
 * Tells blocked threads from sleeping ones where there are no tracepoints. A switch record does not
 * say whether a sleep is uninterruptible, so /proc is sampled. Each result holds for all of the
 * thread's sleeps until the next result. That is an estimate, but it has no bias.
 */
#ifndef THREAD_STATES_SLEEP_KINDS_H
#define THREAD_STATES_SLEEP_KINDS_H

#include "base/vec.h"
#include "threads.h"

struct polled_sleep {
	int64_t time_ns;
	uint32_t task, state;
};

/* A zeroed one is ready for use. Free `waiting` at the end. */
struct sleep_kinds {
	/* The switch records lag behind /proc. Results wait here until the records reach them. */
	VEC(struct polled_sleep) waiting;
	uint32_t last_task; /* where the round through the threads stands */
	bool is_active;     /* /proc is being polled at the full rate */
};

/* Polls the next few threads that need it, and sets the period of the next call. */
void sleep_kinds_poll(struct sleep_kinds *kinds, struct threads *threads, int64_t now_ns);
/* Call for each thread when the records have reached `time_ns`, before the machine is flushed. */
void sleep_kinds_catch_up(struct sleep_kinds *kinds, struct threads *threads, struct thread *thread,
			  int64_t time_ns);
/* Passes the results up to `time_ns` to the machine. */
void sleep_kinds_submit(struct sleep_kinds *kinds, struct threads *threads, int64_t time_ns);

#endif
