/* Pairs the entries and the ends of calls, and emits them as slices. */
#pragma once

#include <lanetop/probes.h>

#include "common/nested_slices.h"

/* A function, a USDT probe, or a pair of those. */
struct probed {
	char name[512];
	uint32_t label;
	bool has_noted_jump, has_noted_no_return, has_noted_cost;
};

/* A thread has reached one of a probe's places. */
struct hit {
	struct probed *probed;
	uint32_t task;
	int64_t time_ns;
	uint64_t sp;
	unsigned site; /* LANETOP_SITE_ bits */
};

/* Set the host, and zero the rest. */
struct calls {
	const struct lanetop_host *host;
	struct map stacks; /* the open calls of each thread */
};

void calls_take(struct calls *calls, const struct hit *hit);
/*
 * Ends open calls whose real end will not be seen: those of one thread, or of all if `task` is 0.
 * If `probed` is not NULL, they are only that probe's calls and the calls inside them.
 */
void calls_give_up(struct calls *calls, uint32_t task, const struct probed *probed,
		   int64_t time_ns);
/* Call when a thread has ended. */
void calls_forget(struct calls *calls, uint32_t task, int64_t time_ns);
void calls_free(struct calls *calls);
