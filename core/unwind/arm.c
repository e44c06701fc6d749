/* Runs the byte codes of ARM's exception handling ABI (EHABI) on a copy of the stack. */
#include "unwind/arch_steps.h"

#include "binary/exidx.h"
#include "unwind/callers.h"

#define LONGEST_PROLOGUE_BYTES 64

enum {
	SP = 13,
	LR,
	PC
};

static int pop(const struct step *step, uint32_t mask, struct registers *registers)
{
	uint64_t at = registers->values[SP];
	for (int reg = 0; reg <= PC; reg++)
		if (mask & BIT(reg)) {
			if (!step_read(step, at, &registers->values[reg]))
				return -ENODATA;
			at += step->arch->word_bytes;
		}
	registers->known |= mask;
	registers->values[SP] = mask & BIT(SP) ? registers->values[SP] : at;
	return mask ? 0 : -EINVAL;
}

/*
 * Some byte codes only move the stack pointer, or pop registers that unwinding does not need. This
 * gives the distance that such a code moves, and 0 for any other code.
 */
static int32_t skipped_bytes(struct exidx_program *program, uint32_t code)
{
	if (code < 0x80)
		return (int32_t)((code & 0x3f) * 4 + 4) * (code & 0x40 ? -1 : 1);
	if (code == 0xb2) {
		uint32_t words = 0;
		for (uint32_t shift = 0, byte = 0x80; byte & 0x80 && shift < 28; shift += 7)
			words |= ((byte = exidx_next_byte(program)) & 0x7f) << shift;
		return (int32_t)(0x204 + 4 * words);
	}
	/*
	 * The remaining codes pop floating-point registers. The older forms add a word of padding.
	 */
	if (code == 0xb3 || code == 0xc8 || code == 0xc9)
		return (int32_t)((exidx_next_byte(program) & 0xf) * 8 + 8) + (code == 0xb3 ? 4 : 0);
	if (code >> 3 == 0xb8 >> 3 || code >> 3 == 0xd0 >> 3)
		return (int32_t)((code & 7) * 8 + 8) + (code < 0xd0 ? 4 : 0);
	return 0;
}

static int run(const struct step *step, struct exidx_program *program, struct registers *registers)
{
	int err = 0;
	registers->known &= ~BIT(PC);
	for (uint32_t code; !err && (code = exidx_next_byte(program)) != EXIDX_FINISH;) {
		if (code >> 4 == 0x8) {
			err = pop(step, ((code & 0xf) << 8 | exidx_next_byte(program)) << 4,
				  registers);
		} else if (code >> 4 == 0x9) {
			registers->values[SP] = registers->values[code & 0xf];
			err = registers->known & BIT(code & 0xf) ? 0 : -EINVAL;
		} else if (code >> 4 == 0xa) {
			err = pop(step, ((2U << (code & 7)) - 1) << 4 | (code & 8 ? 1U << LR : 0),
				  registers);
		} else if (code == 0xb1) {
			err = pop(step, exidx_next_byte(program) & 0xf, registers);
		} else {
			int32_t bytes = skipped_bytes(program, code);
			registers->values[SP] += (uint64_t)(int64_t)bytes;
			err = bytes ? 0 : -EINVAL;
		}
	}
	int from = registers->known & BIT(PC) ? PC : LR;
	registers->pc = registers->values[from];
	return err || registers->known & BIT(from) ? err : -EINVAL;
}

enum lead {
	LEADS_ELSEWHERE,
	MAY_LEAD_HERE, /* the call went through a stub or a pointer */
	LEADS_HERE,
};

/* Whether the call before a return address went to this function, which begins at `start`. */
static enum lead lead_of(const struct step *step, uint64_t word, uint64_t start)
{
	struct candidate caller = callers_judge(step, word, false);
	uint64_t linked;
	const struct image *image = space_find_image(step->space, caller.target, &linked);
	if (!caller.follows_call || callers_is_inside(step, caller.word))
		return LEADS_ELSEWHERE;
	if (!image || image_is_stub(image, linked))
		return MAY_LEAD_HERE;
	return caller.target >= start && caller.target <= step->address ? LEADS_HERE
									: LEADS_ELSEWHERE;
}

/*
 * LR can be trusted only before the first call. After that it holds whatever the called function
 * left there.
 */
static bool is_before_any_call(const struct step *step, uint64_t start)
{
	if (step->address - start > LONGEST_PROLOGUE_BYTES)
		return false;
	/* The odd addresses are the return addresses of Thumb code. */
	for (uint64_t word = start + 2; word <= step->address + 1; word++)
		if (callers_judge(step, word, false).follows_call)
			return false;
	return true;
}

int arm_step(struct step *step)
{
	if (step->rule->kind != RULE_EXIDX)
		return -EINVAL;
	struct registers *registers = &step->registers;
	struct exidx_program program;
	struct registers caller = *registers;
	uint64_t linked;
	const struct image *image = space_find_image(step->space, step->address, &linked);
	if (!image || !step_knows(step, SP) || !exidx_find(image, linked, &program))
		return -EINVAL;
	int err = run(step, &program, &caller);
	/* Only the return from a signal restores every register. */
	step->is_signal_frame =
		!err && !step->interrupted && (caller.known & (BIT(PC + 1) - 1)) == BIT(PC + 1) - 1;
	if (step->interrupted &&
	    (err || caller.pc != registers->values[LR] || !step_knows(step, LR))) {
		const struct symbol *own = callers_own_symbol(step, &linked);
		uint64_t start = step->address - linked + (own ? own->start : program.start);
		/*
		 * The frame may be half built or half removed, which the table does not describe.
		 * If the step then goes by LR, the stack pointer is known only at the function's
		 * first instruction.
		 */
		bool table_fits = !err && step->address != start && lead_of(step, caller.pc, start);
		enum lead by_link = own && step_knows(step, LR)
					    ? lead_of(step, registers->values[LR], start)
					    : LEADS_ELSEWHERE;
		if (by_link == LEADS_HERE ||
		    (by_link && !table_fits && is_before_any_call(step, start))) {
			registers->pc = registers->values[LR];
			registers->known &= step->address == start ? ~BIT(LR) : 0;
			return 0;
		}
		err = err || table_fits ? err : -EINVAL;
	}
	if (err || (!step->is_signal_frame &&
		    caller.values[SP] < registers->values[SP] + !step->interrupted))
		return err ? err : -EINVAL;
	*registers = caller;
	registers->known &= step->is_signal_frame ? BIT(PC) - 1 : (BIT(12) - BIT(4)) | BIT(SP);
	return 0;
}
