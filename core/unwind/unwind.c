/* Walks up a stack, one step at a time. */
#include "unwind/unwind.h"

#include "unwind/arm.h"
#include "unwind/arm64.h"
#include "unwind/callers.h"
#include "unwind/libunwind_step.h"
#include "unwind/x86_64.h"

/* For each frame these are tried in order, from the most exact to the least. */
static step_method *const methods[] = { table_step, libunwind_step, x86_64_step, arm64_step,
					arm_step };

/* Adds the frame at an address. If nothing is mapped there, cuts the stack and returns NULL. */
static struct stack_frame *push_frame(struct space *space, uint64_t address, struct stack *stack)
{
	const struct mapping *mapping = space_find(space, address);
	if (!mapping || stack->count == MOST_FRAMES) {
		stack->cut = mapping ? CUT_BY_COPY : CUT_BY_CODE;
		stack->needs_mappings = !mapping;
		return NULL;
	}
	bool is_generated = !module_open(mapping->module) &&
			    module_info(mapping->module)->kind == MODULE_ANONYMOUS;
	struct module *module = is_generated ? space_jit(space) : mapping->module;
	stack->frames[stack->count] =
		(struct stack_frame){ module, mapping_offset(mapping, address) };
	return &stack->frames[stack->count++];
}

/* Adds a frame even if nothing is mapped at its address. The stack must have room for it. */
static void push_any_frame(struct space *space, uint64_t address, struct stack *stack)
{
	if (address && space_find(space, address))
		push_frame(space, address, stack);
	else
		stack->frames[stack->count++] =
			(struct stack_frame){ modules_special(space->modules, MODULE_UNKNOWN), 0 };
}

static void unwind_copy(struct step *step, struct space *space, bool prefers_libunwind,
			struct stack *stack)
{
	static const struct rule by_libunwind = { RULE_COMPLEX, .in_eh_frame = true };
	/* The first PC, and one that a signal interrupted, is not a return address. */
	for (step->interrupted = true;; step->interrupted = step->is_signal_frame) {
		step->address =
			callers_plain_address(step, step->registers.pc) - !step->interrupted;
		struct stack_frame *frame = push_frame(space, step->address, stack);
		if (!frame)
			return;
		const struct rule *rule =
			module_find_rule(frame->module, step->arch, frame->offset);
		if (rule->kind == RULE_ROOT)
			return;
		step->module = frame->module;
		bool is_forced =
			prefers_libunwind && rule->kind == RULE_SIMPLE && rule->in_eh_frame;
		step->rule = is_forced ? &by_libunwind : rule;
		step->is_signal_frame = rule->signal_frame;
		step->skipped_caller = false;
		int err = -EINVAL;
		for (size_t i = 0; err == -EINVAL && i < COUNT_OF(methods); i++)
			err = methods[i](step);
		if (err) {
			stack->cut = err == -ENODATA ? CUT_BY_COPY : CUT_BY_CODE;
			return;
		}
		/* No call precedes the signal trampoline: a handler returns to its first byte. */
		frame->offset += step->is_signal_frame && !step->interrupted;
		if (step->skipped_caller && stack->count < MOST_FRAMES)
			push_any_frame(space, step->skipped_address, stack);
	}
}

/*
 * The unwind table says whether a caller keeps a frame pointer, and therefore whether the next
 * address in the chain means anything. The C library starts threads without a frame pointer, so a
 * chain that gets that far is whole.
 */
static void unwind_chain(const struct step *step, struct space *space, const uint64_t *chain,
			 size_t count, struct stack *stack)
{
	const struct arch *arch = step->arch;
	for (size_t i = 0; i < count; i++) {
		const struct stack_frame *frame = push_frame(space, chain[i] - (i > 0), stack);
		if (!frame) {
			stack->needs_mappings = i == 0;
			break;
		}
		const struct rule *rule = module_find_rule(frame->module, arch, frame->offset);
		const struct module_info *module = module_info(frame->module);
		if (rule->kind == RULE_ROOT)
			return;
		/*
		 * The chain cannot be trusted in code of another architecture, which never has a
		 * rule.
		 */
		const struct image *image =
			rule->kind == RULE_NONE ? module_open(frame->module) : NULL;
		if (image && image->arch != arch)
			break;
		if (rule->kind != RULE_SIMPLE)
			continue;
		/* If the leaf has saved no frame record, the chain lacks its caller. */
		if (!i && rule->return_is_linked && step_knows(step, arch->link)) {
			uint64_t link =
				callers_plain_address(step, step->registers.values[arch->link]);
			if (!push_frame(space, link - 1, stack))
				return;
		}
		if (i > 0 && !rule_has_frame_record(arch, rule) && rule->cfa_register != arch->fp &&
		    !module->is_go) {
			stack->cut = module->is_c_library ? CUT_NOT : CUT_BY_CHAIN;
			return;
		}
	}
	stack->cut = CUT_BY_CHAIN;
}

void unwind_capture(struct unw_addr_space *libunwind, struct space *space,
		    const struct capture *capture, struct stack *stack)
{
	stack->cut = CUT_NOT;
	stack->needs_mappings = false;
	if (capture->method == CAPTURE_LEAF) {
		push_frame(space, capture->registers.pc, stack);
		stack->cut = CUT_NOT;
	} else if (capture->method == CAPTURE_UNWOUND) {
		size_t room = MOST_FRAMES - stack->count;
		for (size_t i = 0; i < MIN(capture->user_count, room); i++)
			push_any_frame(space, capture->user_chain[i], stack);
		stack->cut = capture->user_count > room ? CUT_BY_CHAIN : CUT_NOT;
	} else if (capture->method == CAPTURE_COPY && !capture->arch) {
		/* For an unknown architecture only the leaf can be found. */
		unwind_chain(&(struct step){ &arch_native, .space = space }, space,
			     &capture->registers.pc, 1, stack);
	} else {
		struct step step = { capture->arch, space, capture->memory, libunwind,
				     .registers = capture->registers };
		if (capture->method == CAPTURE_CHAIN)
			unwind_chain(&step, space, capture->user_chain, capture->user_count, stack);
		else
			unwind_copy(&step, space, capture->prefers_libunwind, stack);
	}
}
