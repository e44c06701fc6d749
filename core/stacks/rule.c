#include "stacks/rule.h"

#include <dwarf.h>
#include <stdlib.h>

#include "stacks/module.h"

/* The loader's entry code has no unwind entry, and is no longer than this. */
#define ENTRY_CODE_BYTES 96

enum place {
	PLACE_UNDEFINED,
	PLACE_SLOT,
	PLACE_ELSEWHERE
};

/* libdw also calls a register undefined when no rule mentions it, which means unchanged. */
static enum place find_place(Dwarf_Frame *frame, int reg, int16_t *slot)
{
	Dwarf_Op room[3];
	Dwarf_Op *ops;
	size_t count;
	*slot = SLOT_UNCHANGED;
	if (dwarf_frame_register(frame, reg, room, &ops, &count) != 0)
		return PLACE_ELSEWHERE;
	if (!count)
		return PLACE_UNDEFINED;
	if (count != 2 || ops[0].atom != DW_OP_call_frame_cfa || ops[1].atom != DW_OP_plus_uconst)
		return PLACE_ELSEWHERE;
	*slot = (int16_t)ops[1].number;
	return *slot == (int64_t)ops[1].number && *slot != SLOT_UNCHANGED ? PLACE_SLOT
									  : PLACE_ELSEWHERE;
}

/* libdw's default for the stack pointer is "the value of the CFA". */
static bool restores_sp_plainly(const struct arch *arch, Dwarf_Frame *frame)
{
	Dwarf_Op room[3];
	Dwarf_Op *ops;
	size_t count;
	return dwarf_frame_register(frame, arch->sp, room, &ops, &count) == 0 &&
	       (!count || (count == 2 && ops[0].atom == DW_OP_call_frame_cfa &&
			   ops[1].atom == DW_OP_stack_value));
}

static enum rule_kind translate(const struct arch *arch, Dwarf_Frame *frame, struct rule *rule)
{
	bool signal_frame;
	int column = dwarf_frame_info(frame, NULL, NULL, &signal_frame);
	if (column < 0)
		return RULE_NONE;
	rule->signal_frame = signal_frame;
	enum place place = find_place(frame, column, &rule->return_slot);
	if (place == PLACE_UNDEFINED)
		return RULE_ROOT;

	Dwarf_Op *cfa;
	size_t count;
	if (place != PLACE_SLOT || signal_frame || dwarf_frame_cfa(frame, &cfa, &count) != 0 ||
	    count != 1 || cfa->atom != DW_OP_bregx || cfa->number >= ARCH_REGISTERS ||
	    !restores_sp_plainly(arch, frame))
		return RULE_COMPLEX;
	rule->cfa_register = (uint8_t)cfa->number;
	rule->cfa_offset = (int32_t)cfa->number2;
	for (int i = 0; i < arch->saved_count; i++)
		if (find_place(frame, arch->saved[i], &rule->slots[i]) == PLACE_ELSEWHERE)
			return RULE_COMPLEX;
	return RULE_SIMPLE;
}

static struct rule work_out(const struct arch *arch, const struct module *module, uint64_t offset)
{
	struct rule rule = { .kind = RULE_NONE };
	uint64_t address;
	Dwarf_Frame *frame;
	if (!image_address_of(module->image, offset, &address))
		return rule;
	if (dwarf_cfi_addrframe(module->cfi, address, &frame) == 0) {
		rule.kind = translate(arch, frame, &rule);
		free(frame);
	} else if (module->image->entry && address - module->image->entry < ENTRY_CODE_BYTES) {
		rule.kind = RULE_ROOT;
	}
	return rule;
}

const struct rule *rule_find(const struct arch *arch, struct module *module, uint64_t offset)
{
	static const struct rule none = { .kind = RULE_NONE };
	static const struct rule no_table = { .kind = RULE_NO_TABLE };
	if (!module->cfi)
		return module->error || module->kind == MODULE_UNKNOWN ? &none : &no_table;

	struct map_slot *slot = map_insert(&module->rule_index, offset);
	if (slot && !slot->number && VEC_PUSH(&module->rules, work_out(arch, module, offset)))
		slot->number = module->rules.count;
	return slot && slot->number ? &module->rules.items[slot->number - 1] : &none;
}
