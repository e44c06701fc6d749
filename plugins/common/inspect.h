/* For the threads that inspect the target's threads without perf events. [any thread] */
#pragma once

#include "base/util.h"

#define INSPECT_MOST_STACK_BYTES (128 * KIB)

/* Copies a thread's stack from `sp` upwards. Returns how many bytes could be read. */
size_t inspect_copy_stack(int32_t tid, uint64_t sp, char *stack, size_t size_bytes);

/*
 * Asks the scheduler to run the calling thread as soon as its timers expire. A thread that had to
 * wait for the CPU would run when the target gives the CPU up, for example at a system call or an
 * unlock, and its samples would be biased towards those places.
 */
void inspect_ask_prompt_wakeups(void);
