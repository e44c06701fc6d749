/*
 * A Go thread moves between the stack of a goroutine and its own system stack, on which it runs C
 * code, the vDSO, the scheduler and the garbage collector. A sample copies only one of the two. The
 * other one has changed by the time that the sample is unwound, so it is never read from the
 * process. The callers come only from struct go_evidence, which was taken together with the sample.
 *
 * A frame record is a saved frame pointer with a return address above it. Every Go function that
 * has a frame has one. On arm64 it starts one word below the stack pointer.
 */
#include "unwind/go.h"

#define WORD_BYTES sizeof(uint64_t)
#define RECORD_BYTES (2 * WORD_BYTES)

static bool has_link(const struct step *step)
{
	return step->arch->link != NO_REGISTER;
}

static bool has_frame(const struct step *step)
{
	return step->rule->cfa_offset > (has_link(step) ? 0 : (int32_t)WORD_BYTES);
}

/* How far the function's frame record lies above its stack pointer. */
static uint64_t record_offset(const struct step *step)
{
	return has_link(step) ? -WORD_BYTES : (uint64_t)step->rule->cfa_offset - RECORD_BYTES;
}

/* An interrupted function may be in its prologue or its epilogue. */
static bool has_record(const struct step *step)
{
	const uint64_t *values = step->registers.values;
	return has_frame(step) &&
	       (!step->interrupted ||
		values[step->arch->fp] == values[step->arch->sp] + record_offset(step));
}

/* Only these functions save the goroutine's stack pointer. For any other, it is an old one. */
static bool leaves_goroutine(const struct step *step)
{
	return step->rule->go_role == GO_CALLS_C || step->rule->go_role == GO_CALLS_RUNTIME;
}

static enum go_role role_at(const struct step *step, uint64_t address)
{
	const struct mapping *mapping = space_find(step->space, address);
	if (!mapping || !module_open(mapping->module))
		return GO_NONE;
	return module_find_rule(mapping->module, step->arch, mapping_offset(mapping, address))
		->go_role;
}

/* Gives the target of the direct call before a return address, or 0. */
static uint64_t call_target(const struct step *step, uint64_t word)
{
	uint64_t linked;
	int32_t distance;
	if (!space_find_image(step->space, word - 1, &linked) ||
	    module_call_before(space_find(step->space, word - 1)->module, linked + 1, &distance) !=
		    CALL_DIRECT)
		return 0;
	return word + (uint64_t)(int64_t)distance;
}

/* The few functions that switch stacks are always called directly, which is a strong check. */
static bool returns_from_here(const struct step *step, uint64_t word)
{
	return role_at(step, call_target(step, word)) == step->rule->go_role;
}

/* Go's table gives only the size of the frame, so this also restores the frame pointer. */
static int step_by_size(struct step *step)
{
	uint64_t *fp = &step->registers.values[step->arch->fp];
	uint64_t record = step->registers.values[step->arch->sp] + record_offset(step);
	bool restores_fp = has_record(step);
	int err = table_step(step);
	if (err || !restores_fp)
		return err;
	step->registers.known |= BIT(step->arch->fp);
	if (step_read(step, record, fp))
		return 0;
	/* On arm64 the leaf's record is below the copy. The caller's own record comes next. */
	*fp = step->registers.values[step->arch->sp] - WORD_BYTES;
	if (step->go.chain_fp == record) {
		step->go.chain_fp = *fp;
		step->go.chain_passed++;
	}
	return 0;
}

/* Takes the step if the function's frame lies at `sp` in `memory`. */
static bool step_if_frame_at(struct step *step, struct memory memory, uint64_t sp)
{
	struct step tried = *step;
	tried.memory = memory;
	tried.registers.values[step->arch->sp] = sp;
	tried.registers.known |= BIT(step->arch->sp);
	if (step_by_size(&tried) != 0 || !returns_from_here(step, tried.registers.pc))
		return false;
	*step = tried;
	return true;
}

/* Does the same on the thread's other stack, and from then on the two change places. */
static bool step_to_other_stack(struct step *step, uint64_t sp)
{
	struct memory left = step->memory;
	/* A function that is between its two stacks is past its prologue. */
	bool was_interrupted = step->interrupted;
	step->interrupted = false;
	bool is_there = step_if_frame_at(step, step->go.other_stack, sp);
	step->interrupted = was_interrupted;
	if (is_there)
		step->go.other_stack = left;
	return is_there;
}

/*
 * The kernel's chain is of use only if it has passed through this frame's frame pointer. It has not
 * if some C function kept another value in that register.
 */
static bool join_chain(struct step *step)
{
	struct go_evidence *go = &step->go;
	uint64_t fp = step->registers.values[step->arch->fp];
	for (; go->chain_passed < go->chain_count && go->chain_fp != fp; go->chain_passed++)
		if (!step_read(step, go->chain_fp, &go->chain_fp))
			return false;
	return go->is_on_chain = step_knows(step, step->arch->fp);
}

/* Reads the return address of the next frame record, from the copy or else from the chain. */
static bool take_record(struct step *step)
{
	struct registers *registers = &step->registers;
	struct go_evidence *go = &step->go;
	uint64_t *sp = &registers->values[step->arch->sp];
	uint64_t *fp = &registers->values[step->arch->fp];
	uint64_t record = *fp;
	if (step_knows(step, step->arch->fp) && record >= *sp &&
	    step_read(step, record + WORD_BYTES, &registers->pc) && step_read(step, record, fp)) {
		*sp = has_link(step) ? *fp + WORD_BYTES : record + RECORD_BYTES;
		registers->known = BIT(step->arch->sp) | BIT(step->arch->fp);
		return true;
	}
	if ((!go->is_on_chain && !join_chain(step)) || go->chain_passed + 1 >= go->chain_count)
		return false;
	registers->pc = go->chain[++go->chain_passed];
	registers->known = 0;
	return true;
}

/*
 * If the function has no frame record, the next one is that of its caller. The call that this
 * record returns to then tells which function the caller is.
 */
static int step_by_record(struct step *step, bool is_own)
{
	enum go_role role = step->rule->go_role;
	bool must_be_called = is_own && (role == GO_MOVES_SP || leaves_goroutine(step));
	if (!take_record(step) || role_at(step, step->registers.pc - 1) == GO_NONE ||
	    (must_be_called && !returns_from_here(step, step->registers.pc)))
		return -EINVAL;
	step->skipped_caller = !is_own;
	step->skipped_address = is_own ? 0 : call_target(step, step->registers.pc);
	return 0;
}

static int step_from_switch(struct step *step)
{
	if (step_if_frame_at(step, step->memory, step->registers.values[step->arch->sp]))
		return 0;
	if (step->rule->go_role == GO_STARTS_THREAD)
		return -EINVAL;
	if (leaves_goroutine(step) && step_to_other_stack(step, step->go.goroutine_sp))
		return 0;
	return step_by_record(step, has_frame(step));
}

/*
 * cgocallback has a frame on both stacks, and its frame pointer stays with the one on the system
 * stack. The one on the goroutine's stack leads to the Go code that has called C. Without a copy of
 * the system stack, one unknown frame stands for the C functions between the two.
 */
static int step_from_callback(struct step *step)
{
	uint64_t sp = step->registers.values[step->arch->sp];
	uint64_t system_sp = step->registers.values[step->arch->fp] - record_offset(step);
	if (step_if_frame_at(step, step->memory, sp))
		return 0;
	if (step_to_other_stack(step, system_sp)) {
		step->go.goroutine_sp = sp + (uint64_t)step->rule->cfa_offset;
		return 0;
	}
	/* The address that the frame returns to follows no call. */
	step->is_signal_frame = step->skipped_caller = true;
	step->skipped_address = 0;
	return step_by_size(step);
}

/* On arm64 the signal handler has also pushed the link register of the interrupted code. */
static int step_from_injected(struct step *step)
{
	struct registers *registers = &step->registers;
	int err = step_by_size(step);
	if (err || !has_link(step))
		return err;
	uint64_t *sp = &registers->values[step->arch->sp];
	if (!step_read(step, *sp, &registers->values[step->arch->link]))
		return -ENODATA;
	registers->known |= BIT(step->arch->link);
	*sp += RECORD_BYTES;
	return 0;
}

/* Signal handlers have a stack of their own, so the copy lacks the code that they interrupt. */
static int step_from_plain(struct step *step)
{
	uint64_t sp = step->registers.values[step->arch->sp];
	bool is_elsewhere = step->memory.size_bytes && sp != step->memory.start &&
			    step->interrupted && !step_read(step, sp, &(uint64_t){ 0 });
	return is_elsewhere ? step_by_record(step, has_record(step)) : step_by_size(step);
}

int go_step(struct step *step)
{
	enum go_role role = step->rule->go_role;
	if (step->rule->kind != RULE_SIMPLE)
		return -EINVAL;
	step->is_signal_frame = role == GO_INJECTED || role == GO_SIGNAL_HANDLER;
	if (step->go.is_on_chain)
		return role == GO_CALLED_BY_C ? -EINVAL : step_by_record(step, has_frame(step));
	switch (role) {
	case GO_MOVES_SP:
	case GO_CALLS_C:
	case GO_CALLS_RUNTIME:
	case GO_STARTS_THREAD:
		return step_from_switch(step);
	case GO_CALLED_BY_C:
		return step_from_callback(step);
	case GO_INJECTED:
		return step_from_injected(step);
	default:
		return step_from_plain(step);
	}
}
