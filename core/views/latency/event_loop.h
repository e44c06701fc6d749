/*
 * Finds the poll to which a thread keeps returning, and the times at which it was there. [holds the
 * read lock]
 */
#pragma once

#include "query/query.h"

/* A sample, a wait or a system call of the thread. A sample lasts no time. */
struct loop_point {
	int64_t from_ns, to_ns;
	uint32_t stack;
	enum {
		NOT_A_POLL,
		POLL_SAMPLED,
		POLL_WAITED,
		POLL_TRACED
	} poll;
};

struct event_loop {
	VEC(struct loop_point) points; /* in time order */
	uint32_t poll_stack;           /* one of the stacks of the loop's poll */
	bool is_traced; /* Every poll is known, and not only those that slept or were sampled. */
	size_t polls;
	int64_t usual_ns; /* the median time between two polls, or 0 if that is not known */
};

/*
 * Fills a zeroed loop from the query's range. It has no polls if the thread is not an event loop.
 * Returns false if memory ran out. Free the points even then.
 */
bool event_loop_find(const struct store *store, const struct query *query,
		     const struct task *thread, const char *clock, struct event_loop *loop);
