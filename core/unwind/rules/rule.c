/* Makes rules from Go's function table, .eh_frame, .debug_frame, .ARM.exidx and PLT stubs. */
#include "unwind/rules/rule.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/map.h"
#include "binary/dwarf_file.h"
#include "binary/exidx.h"
#include "binary/x86_64.h"
#include "unwind/rules/signal_return.h"

#define DEX1 0x31584544

struct rules {
	const struct image *image;
	struct go_table go;
	debug_opener *open_debug;
	void *user;
	Dwarf_CFI *eh_frame;
	bool has_tried_debug_frame;
	struct dwarf_file *debug_frame;
	/* Thousands of addresses share a few hundred rules, which therefore stay in the CPU's
	 * cache. */
	GROUPS(struct rule) distinct;
	struct map by_offset; /* 1 + an index into `distinct` */
};

enum place {
	PLACE_UNDEFINED,
	PLACE_SAME,
	PLACE_SLOT,
	PLACE_ELSEWHERE
};

/*
 * Finds where a register is saved. libdw also reports a register as undefined if the table does not
 * mention it, which means that it is unchanged.
 */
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

/* Whether the caller's stack pointer is the CFA, which is libdw's default. */
static bool restores_sp_plainly(const struct arch *arch, Dwarf_Frame *frame)
{
	Dwarf_Op room[3];
	Dwarf_Op *ops;
	size_t count;
	return dwarf_frame_register(frame, arch->sp, room, &ops, &count) == 0 &&
	       (!count || (count == 2 && ops[0].atom == DW_OP_call_frame_cfa &&
			   ops[1].atom == DW_OP_stack_value));
}

/*
 * ART gives a scratch register a rule that pushes the constant "DEX1", drops it, and then names the
 * register with the bytecode's address. The scratch register is number 0, or rdi.
 */
static uint8_t find_bytecode_register(Dwarf_Frame *frame)
{
	static const int scratch_registers[] = { 0, 5 };
	for (size_t i = 0; i < COUNT_OF(scratch_registers); i++) {
		Dwarf_Op room[3];
		Dwarf_Op *ops;
		size_t count;
		if (dwarf_frame_register(frame, scratch_registers[i], room, &ops, &count) != 0)
			continue;
		for (size_t at = 0; at + 2 < count; at++)
			if (ops[at].atom == DW_OP_const4u && ops[at].number == DEX1 &&
			    ops[at + 2].atom == DW_OP_bregx && ops[at + 2].number < ARCH_REGISTERS)
				return (uint8_t)(ops[at + 2].number + 1);
	}
	return 0;
}

/* ART's interpreter nterp has frames of varying size, and keeps their end in a slot. */
static bool translate_cfa(const struct arch *arch, Dwarf_Frame *frame, struct rule *rule)
{
	Dwarf_Op *ops;
	size_t count;
	if (dwarf_frame_cfa(frame, &ops, &count) != 0 || !count || ops->atom != DW_OP_bregx ||
	    ops->number >= ARCH_REGISTERS)
		return false;
	int64_t offset = (int64_t)ops->number2;
	bool is_loaded = count == 3 && ops[1].atom == DW_OP_deref &&
			 ops[2].atom == DW_OP_plus_uconst && offset && offset == (int8_t)offset &&
			 ops->number != arch->sp && ops->number != arch->fp;
	rule->cfa_register = (uint8_t)ops->number;
	rule->cfa_slot = (int8_t)(is_loaded ? offset : 0);
	rule->cfa_offset = (int32_t)(is_loaded ? (int64_t)ops[2].number : offset);
	return count == 1 || is_loaded;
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

	rule->bytecode_register = find_bytecode_register(frame);
	if (place == PLACE_ELSEWHERE || signal_frame || !restores_sp_plainly(arch, frame) ||
	    !translate_cfa(arch, frame, rule))
		return RULE_COMPLEX;
	for (int i = 0; i < arch->saved_count; i++)
		if (find_place(frame, arch->saved[i], &rule->slots[i]) == PLACE_ELSEWHERE)
			return RULE_COMPLEX;
	return RULE_SIMPLE;
}

bool rule_from_table(const struct arch *arch, Dwarf_CFI *table, uint64_t address, struct rule *rule)
{
	Dwarf_Frame *frame;
	if (!table || dwarf_cfi_addrframe(table, address, &frame) != 0)
		return false;
	rule->kind = translate(arch, frame, rule);
	free(frame);
	return true;
}

/*
 * Code that is built with -g but without unwind tables has the same rules in .debug_frame.
 * Android's libraries and its compiled Java keep that section in their mini debug information, and
 * stripping moves it to the separate debug file. Damage gets no note here, since naming reads the
 * same sections and makes one.
 */
static void open_debug_frame(struct rules *rules)
{
	struct image *mini = NULL;
	if (dwarf_file_open(rules->image, DWARF_FRAMES, &rules->debug_frame) != -ENOENT)
		return;
	if (image_open_mini_debug(rules->image, &mini) && mini)
		dwarf_file_open(mini, DWARF_FRAMES, &rules->debug_frame);
	image_close(mini);
	struct image *debug = rules->debug_frame ? NULL : rules->open_debug(rules->user);
	if (debug)
		dwarf_file_open(debug, DWARF_FRAMES, &rules->debug_frame);
	image_close(debug);
}

static Dwarf_CFI *debug_frame_of(struct rules *rules)
{
	if (!rules->has_tried_debug_frame)
		open_debug_frame(rules);
	rules->has_tried_debug_frame = true;
	return rules->debug_frame ? dwarf_getcfi(rules->debug_frame->dwarf) : NULL;
}

/*
 * Makes the rule for code that has put a known number of bytes on the stack. On an architecture
 * with a link register, the return address is at the stack pointer, or still in that register if
 * the number is 0.
 */
static struct rule rule_for_pushed(const struct arch *arch, int32_t pushed_bytes)
{
	if (pushed_bytes < 0 || pushed_bytes > INT32_MAX - arch->word_bytes)
		return (struct rule){ .kind = RULE_NONE };
	bool has_link = arch->link != NO_REGISTER;
	return (struct rule){ RULE_SIMPLE, .cfa_register = arch->sp,
			      .cfa_offset = pushed_bytes + (has_link ? 0 : arch->word_bytes),
			      .return_is_linked = has_link && !pushed_bytes,
			      .return_slot = has_link ? -pushed_bytes : -arch->word_bytes };
}

/* The linkers lld and mold write no unwind entries for PLT stubs, and on ARM no linker does. */
static struct rule rule_for_stub(const struct image *image, uint64_t address)
{
	uint8_t code[8];
	if ((address >= image->loader_call.start && address < image->loader_call.end) ||
	    !image_read(image, address, code, sizeof(code)))
		return (struct rule){ .kind = RULE_NONE };
	return rule_for_pushed(image->arch,
			       image->arch == &arch_x86_64 ? x86_pushed_in_stub(code) : 0);
}

static struct rule work_out(struct rules *rules, uint64_t offset)
{
	const struct image *image = rules->image;
	const struct arch *arch = image->arch;
	struct rule rule = { .kind = RULE_NONE };
	struct go_function go;
	uint64_t address;
	if (!image_address_of(image, offset, &address))
		return rule;
	if (golang_lookup(&rules->go, address, &go) && go.role != GO_NONE) {
		rule = go.role == GO_ROOT ? (struct rule){ .kind = RULE_ROOT }
					  : rule_for_pushed(arch, go.frame_bytes);
		rule.go_role = go.role;
		return rule;
	}
	rule.in_eh_frame = rule_from_table(arch, rules->eh_frame, address, &rule);
	/* On ARM, the byte before a trampoline may belong to another function's entry. */
	int32_t context = !rule.in_eh_frame || rule.signal_frame || arch->link != NO_REGISTER
				  ? signal_return_context(image, address)
				  : -1;
	if (context >= 0)
		return (struct rule){ RULE_SIGNAL, .signal_frame = true, .cfa_offset = context };
	if (rule.in_eh_frame)
		return rule;
	if (image_is_stub(image, address))
		return rule_for_stub(image, address);
	if (rule_from_table(arch, debug_frame_of(rules), address, &rule))
		return rule;
	if (exidx_find(image, address, &(struct exidx_program){ 0 }))
		return (struct rule){ .kind = RULE_EXIDX };
	/* If there is an FDE that libdw could not read, the table is damaged. */
	if (eh_frame_find(&image->eh_frame, address).entry)
		return rule;
	bool is_entry = image->entry && address - image->entry < arch->entry_code_bytes &&
			!eh_frame_find(&image->eh_frame, image->entry).entry;
	return (struct rule){ .kind = is_entry ? RULE_ROOT : RULE_NO_TABLE };
}

struct rules *rules_new(const struct image *image, struct go_table go, debug_opener *open_debug,
			void *user)
{
	struct rules *rules = NEW(struct rules, image, go, open_debug, .user = user);
	if (rules)
		rules->eh_frame = dwarf_getcfi_elf(image->elf);
	return rules;
}

void rules_free(struct rules *rules)
{
	if (!rules)
		return;
	dwarf_cfi_end(rules->eh_frame);
	dwarf_file_close(rules->debug_frame);
	GROUPS_FREE(&rules->distinct);
	map_free(&rules->by_offset);
	free(rules);
}

const struct rule *rules_find(struct rules *rules, uint64_t offset)
{
	struct map_slot *slot = map_insert(&rules->by_offset, offset);
	if (slot && !slot->number) {
		struct rule new = work_out(rules, offset);
		const struct rule *rule =
			GROUP_FOR(&rules->distinct, hash_bytes(0, &new, sizeof(new)), new);
		slot->number = rule ? (uint64_t)(rule - rules->distinct.items) + 1 : 0;
	}
	return slot && slot->number ? &rules->distinct.items[slot->number - 1] : NULL;
}
