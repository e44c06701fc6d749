/*
 * Chooses the call site of a wait. The innermost function of the program is often only a wrapper
 * that many unrelated waits share, so the site moves outwards to where their stacks differ.
 * [holds the read lock]
 */
#pragma once

#include "query/stacks/stack_reader.h"

#define MOST_SITE_FRAMES 12

/* The frames that could be the call site of one stack, innermost first. */
struct site_candidates {
	struct named_frame frames[MOST_SITE_FRAMES];
	bool is_wrapper[MOST_SITE_FRAMES]; /* Its name speaks of waiting, locking or waking. */
	size_t count;
};

/* The candidates in the stack that was read last. There is at least one. */
struct site_candidates site_candidates_of(const struct stack_reader *reader);

/*
 * The site of a lock that the program has built: the first named candidate after all wrappers, or
 * else the last wrapper.
 */
size_t site_past_wrappers(const struct site_candidates *candidates);

/* Where some stacks differ. A zeroed one is empty. */
struct site_forks {
	struct map
		callers; /* for each run of innermost frames: its one caller, or that it has many */
};

/* Only stacks with the same `kind` are compared. Returns false if memory ran out. */
bool site_forks_add(struct site_forks *forks, uint64_t kind,
		    const struct site_candidates *candidates);
/*
 * Returns the index of the site, once all stacks have been added. If an address or a file says what
 * the thread waited for, the stacks are related, and only a wrapper is passed over.
 */
size_t site_forks_choose(const struct site_forks *forks, uint64_t kind,
			 const struct site_candidates *candidates, bool has_object);
void site_forks_free(struct site_forks *forks);
