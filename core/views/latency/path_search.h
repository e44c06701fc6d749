/*
 * Finds the critical path: the chain of threads that a moment had to wait for. It starts at the end
 * of the range, and goes back through each wake-up to the thread that caused it. [holds the read
 * lock]
 */
#pragma once

#include "query/view.h"

struct path_step {
	const struct task *thread;
	enum state state; /* STATE_NONE is unknown, or the kernel's work on ending the thread */
	int64_t from_ns, to_ns;
};

typedef VEC(struct path_step) path_steps;

/*
 * Fills an empty list in time order, and adds the notes. The path ends in the chosen thread that
 * ran last. If the query has an `of`, it covers the slowest such instance instead of the range.
 * Returns whether the path is an estimate.
 */
bool path_find(const struct store *store, const struct query *query, path_steps *steps,
	       struct table *table);
