#include "stacks/unwind.h"

#include <errno.h>

#include "base/text.h"
#include "stacks/stepper.h"

#define BIT(reg) ((uint64_t)1 << (reg))

/* Adds the frame at an address. NULL, and the stack is cut, if nothing is mapped there. */
static const struct frame *push_frame(const struct space *space, uint64_t address,
				      struct stack *stack)
{
	const struct mapping *mapping = space_find(space, address);
	if (!mapping || stack->count == MOST_FRAMES) {
		stack->truncated = true;
		stack->needs_mappings = !mapping;
		return NULL;
	}
	if (!mapping->module->opened)
		module_open(mapping->module, space->pid, mapping->start, mapping->end);
	stack->frames[stack->count] =
		(struct frame){ mapping->module, address - mapping->start + mapping->offset };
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

/* For code with no unwind table. The next frame must then lie in mapped code, or all is cut. */
static int step_by_frame_pointer(const struct arch *arch, const struct memory *memory,
				 struct registers *registers)
{
	uint64_t fp = registers->values[arch->fp];
	if (!(registers->known & BIT(arch->fp)) || fp < registers->values[arch->sp] ||
	    fp % sizeof(fp))
		return -EINVAL;
	if (!memory_read(memory, fp, &registers->values[arch->fp]) ||
	    !memory_read(memory, fp + sizeof(fp), &registers->pc))
		return -ENODATA;
	registers->values[arch->sp] = fp + 2 * sizeof(fp);
	registers->known = BIT(arch->sp) | BIT(arch->fp);
	return 0;
}

void unwind_stack(const struct unwinder *unwinder, const struct space *space,
		  struct registers registers, const struct memory *memory, struct stack *stack)
{
	const struct arch *arch = unwinder->arch;
	/* The first address, and one that a signal interrupted, is no return address. */
	for (bool interrupted = true;;) {
		uint64_t address = registers.pc - !interrupted;
		const struct frame *frame = push_frame(space, address, stack);
		if (!frame)
			return;
		const struct rule *rule = rule_find(arch, frame->module, frame->offset);
		int err = -ENOENT;
		if (rule->kind == RULE_ROOT)
			return;
		if (rule->kind == RULE_SIMPLE && !unwinder->without_cache)
			err = step_by_rule(arch, rule, memory, &registers);
		else if (rule->kind == RULE_SIMPLE || rule->kind == RULE_COMPLEX)
			err = stepper_step(unwinder->stepper, frame, address, memory, &registers);
		else if (rule->kind == RULE_NO_TABLE)
			err = step_by_frame_pointer(arch, memory, &registers);
		if (err) {
			stack->truncated = true;
			stack->needs_memory = err == -ENODATA;
			return;
		}
		interrupted = rule->signal_frame;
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
void unwind_chain(const struct unwinder *unwinder, const struct space *space, const uint64_t *chain,
		  size_t count, struct stack *stack)
{
	for (size_t i = 0; i < count; i++) {
		const struct frame *frame = push_frame(space, chain[i] - (i > 0), stack);
		if (!frame) {
			stack->needs_mappings = i == 0;
			return;
		}
		const struct rule *rule = rule_find(unwinder->arch, frame->module, frame->offset);
		if (rule->kind == RULE_ROOT)
			return;
		if (i > 0 && rule->kind == RULE_SIMPLE &&
		    rule->cfa_register != unwinder->arch->fp) {
			stack->truncated = !is_c_library(frame->module);
			return;
		}
	}
	stack->truncated = true;
}

void unwind_leaf(const struct space *space, uint64_t pc, struct stack *stack)
{
	push_frame(space, pc, stack);
	stack->truncated = false;
}
