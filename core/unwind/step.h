/*
 * The one interface for unwinding one stack frame. A step turns the registers of a frame into those
 * of its caller. Each way of doing that is a step_method, and unwind.c lists them.
 */
#pragma once

#include "binary/stack_copy.h"
#include "unwind/space.h"

/* Once one stack has cost this many analysed instructions, only known answers are used for it. */
#define STEP_MOST_ANALYSIS_WORK 400000

/* What a sample shows of the stack that a Go thread is not on. All of it may be missing. */
struct go_evidence {
	struct memory other_stack;
	uint64_t goroutine_sp; /* where the goroutine's frames go on in that copy */
	/* The kernel's chain of frame pointers: the PC, then a return address for each record. */
	const uint64_t *chain;
	size_t chain_count;
	size_t chain_passed; /* how many frame records the unwinder has left behind */
	uint64_t chain_fp;   /* the address of the next one, until is_on_chain is set */
	bool is_on_chain;    /* all further frames come from the chain */
};

struct step {
	/* These are the same for the whole stack. */
	const struct arch *arch;
	const struct space *space;
	struct memory memory;
	struct unw_addr_space *libunwind;
	/* NULL unless the process has a managed runtime that is open and generates code. */
	struct runtime_entry *runtime;
	const struct observation *observation; /* may be NULL */
	uint64_t analysis_work;                /* the instructions that were analysed for it */

	/* These describe the frame. */
	struct module *module;
	uint64_t address; /* in the process; for a caller, the last byte of its call instruction */
	const struct rule *rule;
	bool interrupted; /* the frame may be at any instruction, and not only at a call */

	/* A method that succeeds updates these. */
	struct registers registers;
	struct go_evidence go; /* and `memory`, if the step leads to the other stack */
	bool is_signal_frame;  /* the next frame was interrupted by a signal, and made no call */
	bool returns_to_entry; /* the next frame is the start of a fiber, and made no call */
	/*
	 * The step has passed over a caller, whose function starts at this address, or 0 if
	 * unknown.
	 */
	bool skipped_caller;
	uint64_t skipped_address;
};

#define STEP_AT_ROOT 1

/*
 * Returns 0 on success, or STEP_AT_ROOT if the frame has no caller. It returns -EINVAL if it does
 * not apply to the frame or cannot find the caller, and the next method is then tried. Any other
 * error ends the stack: -ENODATA means that the copy of the stack was too short.
 */
typedef int step_method(struct step *step);

/* Takes a step by a simple rule from an unwind table. Nearly every frame is unwound this way. */
step_method table_step;
/* Steps from a signal trampoline into the code that the signal interrupted. */
step_method signal_step;

/* Reads one word from the copy of the stack. */
static inline bool step_read(const struct step *step, uint64_t address, uint64_t *word)
{
	const struct memory *memory = &step->memory;
	uint64_t at = address - memory->start;
	if (at >= memory->size_bytes || memory->size_bytes - at < step->arch->word_bytes)
		return false;
	if (step->arch->word_bytes == sizeof(*word))
		memcpy(word, memory->bytes + at, sizeof(*word));
	else
		*word = code_word(memory->bytes + at);
	return true;
}

static inline bool step_knows(const struct step *step, int reg)
{
	return step->registers.known & BIT(reg);
}

/* Returns the frame pointer, or 0 if it is not known. */
static inline uint64_t step_fp(const struct step *step)
{
	return step_knows(step, step->arch->fp) ? step->registers.values[step->arch->fp] : 0;
}
