/*
 * The outer frames of a thread seldom change from one sample to the next. This keeps them, with the
 * few words of the stack that unwinding them has read. If those words are the same in the next
 * sample, so are the frames. [collector]
 */
#pragma once

#include "unwind/call_stack.h"

struct outer_frames;

/* The state of one walk up a stack. */
struct outer_match {
	struct outer_frames *frames; /* NULL if the thread has none */
	/* The frames from `first` to before `end`, counted from the root, can still be reused. */
	size_t first, end;
	uint64_t changes; /* the space's, before the walk */
	size_t reused;    /* how many the stack has got */
};

struct outer_match outer_frames_check(struct space *space, int32_t tid, const struct step *step);
/*
 * If the step has arrived at a frame that can be reused, appends it and all further ones, and sets
 * the stack's `cut`.
 */
bool outer_frames_reuse(struct outer_match *match, struct step *step, struct stack *stack);
/* Keeps a finished stack, whose frames from `first` on are those of the program. */
void outer_frames_keep(struct space *space, int32_t tid, const struct outer_match *match,
		       const struct step *step, const struct stack *stack, size_t first);
