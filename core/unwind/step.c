/* Applies a cached rule to the registers. */
#include "unwind/step.h"

#include "unwind/rules/signal_return.h"

/*
 * On arm64 the frame pointer points to its own slot, which helps when the stack pointer is unknown.
 */
static int find_cfa(const struct step *step, uint64_t *cfa)
{
	const struct rule *rule = step->rule;
	if (step_knows(step, rule->cfa_register)) {
		uint64_t base = step->registers.values[rule->cfa_register];
		if (rule->cfa_slot && !step_read(step, base + (uint64_t)rule->cfa_slot, &base))
			return base > step->memory.start ? -ENODATA : -EINVAL;
		*cfa = base + (uint64_t)rule->cfa_offset;
		return 0;
	}
	*cfa = step->registers.values[step->arch->fp] - (uint64_t)rule->slots[0];
	/* nterp saves a frame record, but uses the frame pointer for something else. */
	bool has_record = rule_has_frame_record(step->arch, rule) && !rule->cfa_slot;
	return has_record && step_knows(step, step->arch->fp) ? 0 : -EINVAL;
}

int table_step(struct step *step)
{
	const struct arch *arch = step->arch;
	const struct rule *rule = step->rule;
	struct registers *registers = &step->registers;
	uint64_t sp = registers->values[arch->sp];
	uint64_t cfa;
	int err = rule->kind == RULE_SIMPLE ? find_cfa(step, &cfa) : -EINVAL;
	if (err)
		return err;
	/*
	 * In an epilogue, a slot below the stack pointer has been popped, so its register holds the
	 * value.
	 */
	bool is_linked = rule->return_is_linked ||
			 (arch->link != NO_REGISTER && cfa + (uint64_t)rule->return_slot < sp);
	if (is_linked ? cfa < sp || !step_knows(step, arch->link) : cfa <= sp)
		return -EINVAL;
	if (is_linked)
		registers->pc = registers->values[arch->link];
	else if (!step_read(step, cfa + (uint64_t)rule->return_slot, &registers->pc))
		return -ENODATA;

	uint64_t known = BIT(arch->sp);
	for (int i = 0; i < arch->saved_count; i++) {
		int reg = arch->saved[i];
		uint64_t slot = cfa + (uint64_t)rule->slots[i];
		if (rule->slots[i] == SLOT_UNCHANGED || slot < sp)
			known |= registers->known & BIT(reg);
		else if (step_read(step, slot, &registers->values[reg]))
			known |= BIT(reg);
	}
	registers->known = known;
	registers->values[arch->sp] = cfa;
	return 0;
}

int signal_step(struct step *step)
{
	const struct arch *arch = step->arch;
	if (step->rule->kind != RULE_SIGNAL || !step_knows(step, arch->sp))
		return -EINVAL;
	struct registers interrupted = { .known = BIT(arch->count) - 1 };
	uint64_t at = step->registers.values[arch->sp] + (uint64_t)step->rule->cfa_offset;
	const uint8_t *reg = signal_return_order(arch);
	for (; *reg != SAVED_PC; reg++, at += arch->word_bytes)
		if (*reg != NO_REGISTER && !step_read(step, at, &interrupted.values[*reg]))
			return -ENODATA;
	if (!step_read(step, at, &interrupted.pc))
		return -ENODATA;
	step->registers = interrupted;
	return 0;
}
