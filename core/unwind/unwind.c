#include "unwind/unwind.h"

#include <errno.h>

#include "binary/module_role.h"
#include "unwind/arm.h"
#include "unwind/arm64.h"
#include "unwind/callers.h"
#include "unwind/libunwind_step.h"
#include "unwind/x86_64.h"

/* Adds the frame at an address. NULL, and the stack is cut, if nothing is mapped there. */
static const struct frame *push_frame(struct space *space, uint64_t address, struct stack *stack)
{
	const struct mapping *mapping = space_find(space, address);
	if (!mapping || stack->count == MOST_FRAMES) {
		stack->cut = mapping ? CUT_BY_COPY : CUT_BY_CODE;
		stack->needs_mappings = !mapping;
		return NULL;
	}
	struct module *module =
		mapping->module->kind == MODULE_ANONYMOUS ? space_jit(space) : mapping->module;
	module_open(module);
	stack->frames[stack->count] =
		(struct frame){ module, address - mapping->start + mapping->offset };
	return &stack->frames[stack->count++];
}

/* On arm64 the frame pointer says where its own slot is, which helps when SP is not known. */
static bool find_cfa(const struct arch *arch, const struct rule *rule,
		     const struct registers *registers, uint64_t *cfa)
{
	if (registers->known & BIT(rule->cfa_register)) {
		*cfa = registers->values[rule->cfa_register] + (uint64_t)rule->cfa_offset;
		return true;
	}
	*cfa = registers->values[arch->fp] - (uint64_t)rule->slots[0];
	return rule_has_frame_record(arch, rule) && registers->known & BIT(arch->fp);
}

static int step_by_rule(const struct arch *arch, const struct rule *rule,
			const struct memory *memory, struct registers *registers)
{
	uint64_t sp = registers->values[arch->sp];
	uint64_t cfa;
	if (!find_cfa(arch, rule, registers, &cfa))
		return -EINVAL;
	/* In an epilogue a slot lies below SP once it is popped: the register holds the value. */
	bool is_linked = rule->return_is_linked ||
			 (arch->link != NO_REGISTER && cfa + (uint64_t)rule->return_slot < sp);
	if (is_linked ? cfa < sp || !(registers->known & BIT(arch->link)) : cfa <= sp)
		return -EINVAL;
	if (is_linked)
		registers->pc = registers->values[arch->link];
	else if (!memory_read_word(arch, memory, cfa + (uint64_t)rule->return_slot, &registers->pc))
		return -ENODATA;

	uint64_t known = BIT(arch->sp);
	for (int i = 0; i < arch->saved_count; i++) {
		int reg = arch->saved[i];
		uint64_t slot = cfa + (uint64_t)rule->slots[i];
		if (rule->slots[i] == SLOT_UNCHANGED || slot < sp)
			known |= registers->known & BIT(reg);
		else if (memory_read_word(arch, memory, slot, &registers->values[reg]))
			known |= BIT(reg);
	}
	registers->known = known;
	registers->values[arch->sp] = cfa;
	return 0;
}

static int step_without_table(const struct step *step, struct registers *registers)
{
	return step->arch == &arch_x86_64  ? untabled_step(step, registers)
	       : step->arch == &arch_arm64 ? records_step(step, registers)
					   : -EINVAL;
}

static int take_step(const struct unwinder *unwinder, const struct step *step,
		     const struct rule *rule, struct registers *registers, bool *signal_frame)
{
	const struct arch *arch = step->arch;
	if (rule->kind == RULE_SIMPLE && rule->cfa_register == arch->fp &&
	    !(registers->known & BIT(arch->fp))) {
		if (arch == &arch_x86_64)
			untabled_find_frame(step, rule, registers);
		else if (arch == &arch_arm64 && step->interrupted)
			records_find_frame(step, registers);
	}
	switch (rule->kind) {
	case RULE_SIMPLE:
		if (!unwinder->without_cache || !rule->in_eh_frame)
			return step_by_rule(arch, rule, step->memory, registers);
		return stepper_step(unwinder->stepper, step->frame, step->address, step->memory,
				    registers);
	case RULE_COMPLEX: {
		int err = arch == &arch_native && registers->known & BIT(arch->sp)
				  ? stepper_step(unwinder->stepper, step->frame, step->address,
						 step->memory, registers)
				  : -EINVAL;
		/* libunwind knows neither signed addresses nor the size of SVE's registers. */
		return err == -EINVAL && arch == &arch_arm64 ? records_step(step, registers) : err;
	}
	case RULE_INDEXED:
		return exidx_step(step, registers, signal_frame);
	case RULE_CONTEXT:
		return records_step_signal(step, registers);
	case RULE_NO_TABLE:
		return step_without_table(step, registers);
	default:
		return -ENOENT;
	}
}

/* /proc does not give the link register, so a leaf's caller is told by the call to that. */
static int step_without_link(const struct step *step, const struct rule *rule, struct space *space,
			     struct registers *registers, struct stack *stack)
{
	uint64_t caller;
	int err = records_skip_caller(step, rule, registers, &caller);
	if (!err && stack->count < MOST_FRAMES &&
	    !(caller && space_find(space, caller) && push_frame(space, caller, stack)))
		stack->frames[stack->count++] = (struct frame){ space->modules->unknown, 0 };
	return err;
}

void unwind_stack(const struct unwinder *unwinder, const struct arch *arch, struct space *space,
		  struct registers registers, const struct memory *memory, struct stack *stack)
{
	/* The first address, and one that a signal interrupted, is no return address. */
	for (bool interrupted = true;;) {
		uint64_t address = callers_plain_address(arch, space, registers.pc) - !interrupted;
		const struct frame *frame = push_frame(space, address, stack);
		if (!frame)
			return;
		const struct rule *rule = rule_find(arch, frame->module, frame->offset);
		bool signal_frame = rule->signal_frame;
		if (rule->kind == RULE_ROOT)
			return;
		struct step step = { arch, space, memory, frame, address, interrupted };
		int err = arch == &arch_arm64 && interrupted && rule->kind == RULE_SIMPLE &&
					  rule->return_is_linked &&
					  !(registers.known & BIT(arch->link))
				  ? step_without_link(&step, rule, space, &registers, stack)
				  : take_step(unwinder, &step, rule, &registers, &signal_frame);
		if (err) {
			stack->cut = err == -ENODATA ? CUT_BY_COPY : CUT_BY_CODE;
			return;
		}
		/* Nothing called the signal trampoline: the handler returns to its first byte. */
		stack->frames[stack->count - 1].offset += signal_frame && !interrupted;
		interrupted = signal_frame;
	}
}

/*
 * The unwind table says whether a caller keeps a frame pointer, and so whether the next address
 * means anything. The C library starts threads without one: a chain that gets there is whole.
 */
void unwind_chain(const struct arch *arch, struct space *space, const uint64_t *chain, size_t count,
		  const struct registers *registers, struct stack *stack)
{
	for (size_t i = 0; i < count; i++) {
		const struct frame *frame = push_frame(space, chain[i] - (i > 0), stack);
		if (!frame) {
			stack->needs_mappings = i == 0;
			stack->cut = CUT_BY_CHAIN;
			return;
		}
		const struct rule *rule = rule_find(arch, frame->module, frame->offset);
		if (rule->kind == RULE_ROOT)
			return;
		const struct image *image = frame->module->image;
		if (image && image->arch != arch)
			break;
		/* The chain lacks the caller of a function that has made no frame. */
		if (!i && rule->kind == RULE_SIMPLE && rule->return_is_linked &&
		    registers->known & BIT(arch->link) &&
		    !push_frame(space,
				callers_plain_address(arch, space, registers->values[arch->link]) -
					1,
				stack))
			return;
		if (i > 0 && rule->kind == RULE_SIMPLE && !rule_has_frame_record(arch, rule) &&
		    rule->cfa_register != arch->fp && !(image && image->go_table)) {
			stack->cut = module_role_of(frame->module->path) == MODULE_ROLE_C_LIBRARY
					     ? CUT_NOT
					     : CUT_BY_CHAIN;
			return;
		}
	}
	stack->cut = CUT_BY_CHAIN;
}

void unwind_as_given(struct space *space, const uint64_t *chain, size_t count, struct stack *stack)
{
	size_t room = MOST_FRAMES - stack->count;
	for (size_t i = 0; i < MIN(count, room); i++)
		if (!push_frame(space, chain[i], stack))
			stack->frames[stack->count++] =
				(struct frame){ space->modules->unknown, 0 };
	stack->cut = count > room ? CUT_BY_CHAIN : CUT_NOT;
	stack->needs_mappings = false;
}

void unwind_leaf(struct space *space, uint64_t pc, struct stack *stack)
{
	push_frame(space, pc, stack);
	stack->cut = CUT_NOT;
}
