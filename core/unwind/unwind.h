/*
 * Turns what was captured from a thread, which is registers with a copy of the stack or a chain of
 * addresses, into a list of stack frames. [collector]
 */
#pragma once

#include "unwind/call_stack.h"

enum capture_method {
	CAPTURE_LEAF,   /* only the PC */
	CAPTURE_CHAIN,  /* the PC, then return addresses found by frame pointers */
	CAPTURE_COPY,   /* registers, and a copy of the stack */
	CAPTURE_UNWOUND /* another tool's finished chain, which points into the calls */
};

/* What was taken from a thread at one moment. */
struct capture {
	uint32_t process;
	int64_t time_ns;
	const uint64_t *kernel_chain; /* the leaf comes first */
	size_t kernel_count;

	enum capture_method method;
	bool has_user;           /* false for kernel threads, and for threads that are exiting */
	const struct arch *arch; /* for a copy or a chain; NULL if it is unknown */
	struct registers registers;
	const uint64_t *user_chain;
	size_t user_count;
	struct memory memory;
	struct go_evidence go;
	int32_t tid;                           /* 0 if it is not known */
	const struct observation *observation; /* NULL unless one was made at the same moment */
	bool may_still_wait;                   /* so it is worth observing the thread now */
	int64_t weight_ns;                     /* the CPU time that a sample stands for, or 0 */
	size_t wanted_bytes; /* how much of the stack the kernel was asked to copy */
	bool is_spare;       /* it is from the spare stream, such as a switch, and is no sample */
	bool prefers_libunwind; /* libunwind takes every step that it can, so tests can compare */
};

/*
 * Appends the frames in user space, and stops at the first one that cannot be found. `runtime` is
 * the space's if that is open, and otherwise NULL. If the stack leads to a runtime that the space
 * did not have, it ends there, and must be unwound again.
 */
void unwind_capture(struct unw_addr_space *libunwind, struct space *space,
		    struct runtime_entry *runtime, const struct capture *capture,
		    struct stack *stack);
