/*
 * Turns what was captured from a thread, which is registers with a copy of the stack or a chain of
 * addresses, into a list of stack frames. [collector]
 */
#pragma once

#include "unwind/step.h"

#define MOST_FRAMES 4096

/* Why a stack ends before the first function of its thread. */
enum cut {
	CUT_NOT,
	CUT_BY_COPY,  /* the stack is deeper than the copy of it */
	CUT_BY_CHAIN, /* the chain of frame pointers broke off, or reached the kernel's limit */
	CUT_BY_CODE   /* no method could find the caller of the last frame */
};

/* Where a frame was in a copy of the stack. */
struct frame_place {
	uint64_t address, sp;
	/* The step from it needed no more than `sp`, `fp` and these two slots. A slot may be 0. */
	bool is_plain;
	uint64_t fp, return_at, fp_at;
};

/* The innermost frame, called the leaf, comes first. */
struct stack {
	size_t count;
	enum cut cut;
	bool needs_mappings; /* the stack was cut at an address with no known mapping */
	bool lacks_table;    /* the stack was cut in code that has no unwind entry */
	bool is_cut_in_go;   /* it was cut in Go code, and not in C that a Go program contains */
	size_t used_bytes;   /* how much of the copy lies between the leaf and the last frame */
	/* These are as in the capture. */
	bool is_spare;
	int32_t tid;
	size_t copied_bytes, wanted_bytes;
	/* These are about the process's managed runtime. */
	const char *problem; /* a sentence that says why its frames are missing, or NULL */
	bool is_collecting;  /* its garbage collector was running */
	struct runtime_lock lock;
	struct stack_frame frames[MOST_FRAMES];
	/* These do not move when interleave adds frames. */
	struct frame_place places[MOST_FRAMES];
};

static inline bool stack_has_managed_frames(const struct stack *stack)
{
	for (size_t i = 0; i < stack->count; i++)
		if (module_info(stack->frames[i].module)->role == MODULE_ROLE_SOURCE)
			return true;
	return false;
}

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
