/* Stops one thread with ptrace, copies its registers and its stack, and lets it run again. */
#pragma once

#include <lanetop/stacks.h>

#include "common/inspect.h"

/* Asks the thread to stop. If this returns 0, the same thread must call ptrace_stop_finish. */
int ptrace_stop_begin(int32_t tid);
/*
 * Copies the thread's state into `input` and `stack`, which needs INSPECT_MOST_STACK_BYTES. Returns
 * -EAGAIN if the thread has not stopped yet. After any other result, the thread is running again or
 * has ended. The caller frees input->observation.
 */
int ptrace_stop_finish(const struct lanetop_host *host, int32_t pid, int32_t tid, bool is_our_child,
		       struct lanetop_unwind_input *input, char *stack);
