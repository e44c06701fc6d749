/* Stops one thread with ptrace, copies its registers and its stack, and lets it go. */
#ifndef CPU_SAMPLER_PTRACE_STOP_H
#define CPU_SAMPLER_PTRACE_STOP_H

#include <lanetop/stacks.h>
#include <stdbool.h>

#define PTRACE_STACK_BYTES (128 * 1024)

/* 0, or a negative errno. It must be followed by snapshot_finish, from the same thread. */
int ptrace_stop_begin(int32_t tid);
/* -EAGAIN if the thread has not stopped yet. Otherwise it is free again, or has ended. */
int ptrace_stop_finish(int32_t tid, bool is_our_child, struct lanetop_unwind_input *input,
		       char *stack);

#endif
