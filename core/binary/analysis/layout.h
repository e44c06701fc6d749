/*
 * A layout says where a function that has no unwind table keeps its caller's registers, at one
 * instruction. epilogue.h and prologue.h are the two ways to find one.
 */
#pragma once

#include "binary/analysis/machine.h"

enum outcome {
	LAYOUT_FOUND,
	LAYOUT_UNKNOWN,       /* the search gave up, or met jumps whose targets it does not know */
	LAYOUT_NEVER_RETURNS, /* no path leads to a return */
	LAYOUT_NO_FRAME       /* the function has made a call without keeping a return address */
};

/* Each value is written in terms of the registers at that instruction. */
struct layout {
	struct value pc; /* the return address; it is always known */
	struct value sp;
	struct value saved[ARCH_MOST_SAVED]; /* in the order of arch.saved */
	uint32_t unchanged;                  /* has a bit for each register that the caller gets */
};

/* A place in the code at which a stack frame can be. */
struct position {
	uint64_t address;  /* of the instruction that runs next */
	bool follows_call; /* the frame is a caller, and `address` is a return address */
};

/* Whether the layout is that of a function's first instruction, before it has made a frame. */
static inline bool layout_is_empty(const struct arch *arch, const struct layout *layout)
{
	struct value sp = value_of_register(arch->sp);
	if (arch->link == NO_REGISTER)
		return value_equals(layout->sp, value_plus(sp, arch->word_bytes));
	return value_equals(layout->sp, sp) &&
	       value_equals(layout->pc, value_of_register(arch->link));
}

/* A machine that is about to run the instruction at a position. */
static inline void machine_start_at(struct machine *machine, const struct arch *arch,
				    struct position position)
{
	machine_reset(machine, arch);
	if (position.follows_call)
		machine_run(machine, &(struct instruction){ .flow = FLOW_CALL });
}
