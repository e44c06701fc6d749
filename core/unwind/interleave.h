/* Completes an unwound stack with what a runtime has observed at the same moment. [collector] */
#pragma once

#include "unwind/unwind.h"

/*
 * Puts an interpreter's frames among the native ones, which begin at the index `first`, and marks a
 * garbage collection. Sets the stack's `problem` if frames are missing.
 */
void interleave(struct space *space, const struct observation *observation, size_t first,
		struct stack *stack);
