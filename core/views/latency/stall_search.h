/*
 * Finds the times at which an event loop stayed away from its poll for much longer than usual.
 * docs/latency.md gives the rules. [holds the read lock]
 */
#pragma once

#include "query/query.h"

#define SHORTEST_STALL_NS (20 * MS)
/* What is usual is learnt from up to this much time on both sides of the range as well. */
#define STALL_CONTEXT_NS (10 * SECOND)

struct stall {
	const struct task *thread;
	int64_t from_ns, to_ns;
	int64_t usual_ns; /* 0 if it is not known */
	size_t polls;     /* how many the loop made, in and around the range */
	bool is_traced;
};

typedef VEC(struct stall) stall_list;

/*
 * Appends the whole of each stall that overlaps the range. If a loop has been away for seconds and
 * has not come back, its stall ends where the data does. Returns false if memory ran out.
 */
bool stalls_find(const struct store *store, const struct query *query, stall_list *stalls);
