/*
 * Works out how long one thread was in each state. Every total of running time comes from here, so
 * that they all agree with each other and with the kernel. [holds the read lock]
 */
#pragma once

#include "query/query.h"

struct thread_times {
	int64_t ns[STATE_NONE]; /* These add up to `known_ns`. */
	int64_t known_ns;
	/*
	 * The part of the running time that lies outside the running slices: the kernel spent it on
	 * waking the thread and switching to it, and charged it to the thread.
	 */
	int64_t switching_ns;
	int64_t switches;
	const struct track *states; /* NULL if the thread has no track of states */
};

struct thread_times thread_times(const struct query *query, const struct task *thread);
