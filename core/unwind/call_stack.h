/* The stack frames that unwinding has found, and what else it has learnt on the way. */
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
