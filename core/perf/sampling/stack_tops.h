/*
 * Where the stacks of threads begin. The kernel copies a stack up to the end of its mapping, and
 * most of that can lie above the first frame: the environment, or a thread's local variables. The
 * collector learns each thread's top from the stacks that it unwinds, and the drain then copies no
 * further. A zeroed table is empty.
 */
#pragma once

#include <stdatomic.h>

#include "unwind/stacks.h"

#define STACK_TOP_SLOTS 256

struct stack_tops {
	/* By the low bits of the tid: its other bits, and the end of what is worth copying. */
	_Atomic uint64_t trusted[STACK_TOP_SLOTS];
	struct stack_top {
		int32_t tid;
		uint32_t repeats, changes;
		uint64_t address;
	} seen[STACK_TOP_SLOTS];
};

/* Takes note of a stack that was unwound from a copy. [collector] */
void stack_tops_learn(struct stack_tops *tops, const struct capture *capture,
		      const struct stack *stack);
/*
 * Returns how many bytes at the start of a copy hold the whole stack. Returns 0 if that is not
 * known, or if the copy is too short for it. [any thread]
 */
size_t stack_tops_needed_bytes(const struct stack_tops *tops, int32_t tid, struct memory copy);
