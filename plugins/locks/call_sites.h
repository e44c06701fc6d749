/*
 * Works out where in the code a thread began to wait, and remembers the answers.
 *
 * When waits are very frequent, most of them come without a stack. Such a wait borrows the last
 * stack that its thread had with the same program counter and stack pointer, and if possible with
 * the same object.
 */
#pragma once

#include "state.h"

#define CACHED_SITES 4096

/* An entry of the cache. A newer entry that hashes to the same slot replaces it. */
struct cached_site {
	uint64_t key;
	int64_t time_ns;
	struct call_site site;
};

const struct cached_site *site_cache_find(const struct locks *locks, uint64_t key);
void site_cache_put(struct locks *locks, uint64_t key, const struct call_site *site,
		    int64_t time_ns);

/*
 * Copies a call site to a place that outlives the host's current call. The host is asked to keep
 * the new stack, and to release the stack that was there before.
 */
void call_site_assign(struct locks *locks, struct call_site *to, const struct call_site *from);
struct call_site call_site_of_stack(struct locks *locks, const struct lanetop_call *call,
				    uint32_t stack);
/* Returns NULL unless call_site_of_stack has seen this stack in a wait on a futex. */
const struct call_site *call_site_of_futex_stack(struct locks *locks, uint32_t stack);
/* Remembers a wait's call site, so that later waits without a stack can borrow it. */
void call_site_remember(struct locks *locks, const struct thread *thread, const struct wait *wait);
/* Returns the call site to borrow. Its stack is 0 if there is none. */
struct call_site call_site_recall(struct locks *locks, const struct thread *thread,
				  const struct lanetop_call *call);
