#include "stacks/unwind.h"

#include <errno.h>

#include "base/text.h"
#include "stacks/stepper.h"
#include "stacks/untabled.h"

#define BIT(reg) ((uint64_t)1 << (reg))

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

static int step_by_rule(const struct arch *arch, const struct rule *rule,
			const struct memory *memory, struct registers *registers)
{
	if (!(registers->known & BIT(rule->cfa_register)))
		return -EINVAL;
	uint64_t sp = registers->values[arch->sp];
	uint64_t cfa = registers->values[rule->cfa_register] + (uint64_t)rule->cfa_offset;
	if (cfa <= sp)
		return -EINVAL;
	if (!memory_read(memory, cfa + (uint64_t)rule->return_slot, &registers->pc))
		return -ENODATA;

	uint64_t known = BIT(arch->sp);
	for (int i = 0; i < arch->saved_count; i++) {
		int reg = arch->saved[i];
		uint64_t slot = cfa + (uint64_t)rule->slots[i];
		/* In an epilogue a slot lies below SP once it is popped: the register holds the
		 * value. */
		if (rule->slots[i] == SLOT_UNCHANGED || slot < sp)
			known |= registers->known & BIT(reg);
		else if (memory_read(memory, slot, &registers->values[reg]))
			known |= BIT(reg);
	}
	registers->known = known;
	registers->values[arch->sp] = cfa;
	return 0;
}

void unwind_stack(const struct unwinder *unwinder, struct space *space, struct registers registers,
		  const struct memory *memory, struct stack *stack)
{
	const struct arch *arch = unwinder->arch;
	/* The first address, and one that a signal interrupted, is no return address. */
	for (bool interrupted = true;;) {
		uint64_t address = registers.pc - !interrupted;
		const struct frame *frame = push_frame(space, address, stack);
		if (!frame)
			return;
		const struct rule *rule = rule_find(arch, frame->module, frame->offset);
		bool signal_frame = rule->signal_frame;
		int err = -ENOENT;
		if (rule->kind == RULE_ROOT)
			return;
		struct untabled step = { arch, space, memory, frame, address, interrupted };
		if (rule->kind == RULE_SIMPLE && rule->cfa_register == arch->fp &&
		    !(registers.known & BIT(arch->fp)))
			untabled_find_frame(&step, rule, &registers);
		if (rule->kind == RULE_SIMPLE && (!unwinder->without_cache || !rule->in_eh_frame))
			err = step_by_rule(arch, rule, memory, &registers);
		else if (rule->kind == RULE_SIMPLE || rule->kind == RULE_COMPLEX)
			err = stepper_step(unwinder->stepper, frame, address, memory, &registers);
		else if (rule->kind == RULE_NO_TABLE)
			err = untabled_step(&step, &registers);
		if (err) {
			stack->cut = err == -ENODATA ? CUT_BY_COPY : CUT_BY_CODE;
			return;
		}
		/* Nothing called the signal trampoline: the handler returns to its first byte. */
		stack->frames[stack->count - 1].offset += signal_frame && !interrupted;
		interrupted = signal_frame;
	}
}

static bool is_c_library(const struct module *module)
{
	const char *name = text_base_name(module->path);
	return strncmp(name, "libc.so", strlen("libc.so")) == 0 ||
	       strncmp(name, "libpthread", strlen("libpthread")) == 0 ||
	       strncmp(name, "ld-musl", strlen("ld-musl")) == 0;
}

/*
 * The unwind table says whether a caller keeps a frame pointer, and so whether the next address
 * means anything. The C library starts threads without one: a chain that gets there is whole.
 */
void unwind_chain(const struct unwinder *unwinder, struct space *space, const uint64_t *chain,
		  size_t count, struct stack *stack)
{
	for (size_t i = 0; i < count; i++) {
		const struct frame *frame = push_frame(space, chain[i] - (i > 0), stack);
		if (!frame) {
			stack->needs_mappings = i == 0;
			stack->cut = CUT_BY_CHAIN;
			return;
		}
		const struct rule *rule = rule_find(unwinder->arch, frame->module, frame->offset);
		if (rule->kind == RULE_ROOT)
			return;
		if (i > 0 && rule->kind == RULE_SIMPLE &&
		    rule->cfa_register != unwinder->arch->fp && !frame->module->image->go_table) {
			stack->cut = is_c_library(frame->module) ? CUT_NOT : CUT_BY_CHAIN;
			return;
		}
	}
	stack->cut = CUT_BY_CHAIN;
}

void unwind_leaf(struct space *space, uint64_t pc, struct stack *stack)
{
	push_frame(space, pc, stack);
	stack->cut = CUT_NOT;
}
