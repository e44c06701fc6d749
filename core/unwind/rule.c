#include "unwind/rule.h"

#include <dwarf.h>
#include <stdlib.h>

#include "binary/arm.h"
#include "binary/mini_debug.h"
#include "binary/x86_64.h"
#include "runtimes/go/golang.h"
#include "unwind/arm.h"
#include "unwind/module.h"

enum place {
	PLACE_UNDEFINED,
	PLACE_SAME,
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
		return ops ? PLACE_UNDEFINED : PLACE_SAME;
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
	int16_t return_slot;
	enum place place = find_place(frame, column, &return_slot);
	rule->return_slot = return_slot;
	rule->return_is_linked = place == PLACE_SAME && column == arch->link;
	if (place == PLACE_UNDEFINED || (place == PLACE_SAME && !rule->return_is_linked))
		return RULE_ROOT;

	Dwarf_Op *cfa;
	size_t count;
	if (place == PLACE_ELSEWHERE || signal_frame || dwarf_frame_cfa(frame, &cfa, &count) != 0 ||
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

static bool ask_table(const struct arch *arch, Dwarf_CFI *table, uint64_t address,
		      struct rule *rule)
{
	Dwarf_Frame *frame;
	if (!table || dwarf_cfi_addrframe(table, address, &frame) != 0)
		return false;
	rule->kind = translate(arch, frame, rule);
	free(frame);
	return true;
}

/*
 * Code built with -g and without unwind tables has the same rules there. Android's libraries and
 * compiled Java keep that section among their compressed symbols.
 */
static Dwarf_CFI *debug_frame_of(struct module *module)
{
	const struct image *image = module->image;
	if (!module->dwarf_tried && !image_section(image, ".debug_frame", &(GElf_Shdr){ 0 })) {
		mini_debug_open(image, &module->mini_debug);
		image = module->mini_debug;
	}
	if (!module->dwarf_tried && image &&
	    image_section(image, ".debug_frame", &(GElf_Shdr){ 0 }))
		module->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
	module->dwarf_tried = true;
	return module->dwarf ? dwarf_getcfi(module->dwarf) : NULL;
}

/* With a link register, the return address is there, or else the last that was pushed. */
static struct rule rule_for_pushed(const struct arch *arch, int32_t pushed_bytes)
{
	if (pushed_bytes < 0 || pushed_bytes > INT32_MAX - arch->word_bytes)
		return (struct rule){ .kind = RULE_NONE };
	if (arch->link != NO_REGISTER)
		return (struct rule){ RULE_SIMPLE, .cfa_register = arch->sp,
				      .return_is_linked = !pushed_bytes,
				      .return_slot = -pushed_bytes, .cfa_offset = pushed_bytes };
	return (struct rule){ RULE_SIMPLE, .cfa_register = arch->sp,
			      .cfa_offset = pushed_bytes + arch->word_bytes,
			      .return_slot = -arch->word_bytes };
}

/* lld and mold write no unwind entries for their stubs, and on ARM no linker does. */
static struct rule rule_for_stub(const struct image *image, uint64_t address)
{
	uint8_t code[8];
	if (image_is_first_stub(image, address) || !image_read(image, address, code, sizeof(code)))
		return (struct rule){ .kind = RULE_NONE };
	return rule_for_pushed(image->arch,
			       image->arch == &arch_x86_64 ? x86_pushed_in_stub(code) : 0);
}

/* A return address is looked up by the byte before it. */
static bool returns_from_signal(const struct image *image, uint64_t address)
{
	uint32_t code[3];
	return image->arch == &arch_arm64 &&
	       image_read(image, ((address + 1) & ~3ULL) - 4, code, sizeof(code)) &&
	       (arm64_returns_from_signal(code) || arm64_returns_from_signal(code + 1));
}

static struct rule work_out(const struct arch *arch, struct module *module, uint64_t offset)
{
	const struct image *image = module->image;
	struct rule rule = { .kind = RULE_NONE };
	struct go_function go;
	uint64_t address;
	if (!image_address_of(image, offset, &address))
		return rule;
	if (golang_lookup(image, address, &go))
		return go.is_root ? (struct rule){ .kind = RULE_ROOT }
				  : rule_for_pushed(arch, go.switches_stack ? -1 : go.frame_bytes);
	if (returns_from_signal(image, address))
		return (struct rule){ RULE_CONTEXT, .signal_frame = true };
	if ((rule.in_eh_frame = ask_table(arch, module->cfi, address, &rule)))
		return rule;
	if (image_is_stub(image, address))
		return rule_for_stub(image, address);
	if (ask_table(arch, debug_frame_of(module), address, &rule))
		return rule;
	if (exidx_covers(image, address))
		return (struct rule){ .kind = RULE_INDEXED };
	/* An entry that is there and does not parse is damaged. */
	if (image_find_fde(image, address, &(uint64_t){ 0 }, &(uint64_t){ 0 }))
		return rule;
	bool is_entry = image->entry &&
			address - image->entry <
				(arch == &arch_arm ? ARM_ENTRY_CODE_BYTES : ENTRY_CODE_BYTES) &&
			!image_find_fde(image, image->entry, &(uint64_t){ 0 }, &(uint64_t){ 0 });
	return (struct rule){ .kind = is_entry ? RULE_ROOT : RULE_NO_TABLE };
}

const struct rule *rule_find(const struct arch *arch, struct module *module, uint64_t offset)
{
	static const struct rule none = { .kind = RULE_NONE };
	static const struct rule no_table = { .kind = RULE_NO_TABLE };
	if (!module->image || module->image->arch != arch)
		return module->kind == MODULE_JIT ? &no_table : &none;

	struct map_slot *slot = map_insert(&module->rule_index, offset);
	if (slot && !slot->number && VEC_PUSH(&module->rules, work_out(arch, module, offset)))
		slot->number = module->rules.count;
	return slot && slot->number ? &module->rules.items[slot->number - 1] : &none;
}
