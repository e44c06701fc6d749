/* Walks the entries of a unit through libdw, within a budget. */
#include "binary/dwarf/scopes.h"

#include <dwarf.h>

#include "binary/bytes.h"

#define DEEPEST_NESTING 256
#define LONGEST_ABBREVIATION_BYTES 256
#define MOST_REFERENCES 16
#define LONGEST_NAME_BYTES (256 * KIB)

/*
 * In a split unit of DWARF 5, returns where an entry's range list starts, or -1 for damage. In
 * DWARF 4 returns 0, which lets libdw find the list, but then it resets the base address to 0.
 */
static ptrdiff_t find_range_list(const struct unit_tree *tree, Dwarf_Attribute *ranges)
{
	Dwarf_Word value;
	uint8_t width;
	if (!tree->range_lists.size_bytes)
		return 0;
	if (dwarf_formudata(ranges, &value) != 0 || value > tree->range_lists.size_bytes ||
	    dwarf_cu_info(ranges->cu, NULL, NULL, NULL, NULL, NULL, NULL, &width) != 0)
		return -1;
	if (ranges->form != DW_FORM_rnglistx)
		return (ptrdiff_t)value;
	size_t header_bytes = width == sizeof(uint32_t) ? 12 : 20;
	struct bytes table = { tree->range_lists.data, tree->range_lists.size_bytes, false };
	bytes_take(&table, header_bytes + value * width);
	uint64_t offset = header_bytes + bytes_number(&table, width);
	return table.overrun || offset > tree->range_lists.size_bytes ? -1 : (ptrdiff_t)offset;
}

void scopes_add_ranges(struct scopes *scopes, const struct unit_tree *tree, Dwarf_Die *die,
		       range_list *list)
{
	Dwarf_Attribute ranges;
	Dwarf_Addr base = tree->base_address;
	bool needs_base = base && dwarf_attr(die, DW_AT_ranges, &ranges);
	struct range range = { .die = *die };
	ptrdiff_t at = needs_base ? find_range_list(tree, &ranges) : 0;
	while (at >= 0 && budget_step(scopes->budget) &&
	       (at = dwarf_ranges(die, at, &base, &range.start, &range.end)) > 0) {
		/* In DWARF 4 every range is relative, so the base can be added afterwards. */
		if (needs_base && !base) {
			base = tree->base_address;
			range.start += base;
			range.end += base;
		}
		/* The linker leaves the ranges of code that it has dropped at address 0 or 1. */
		if (range.start > 1 && range.start < range.end &&
		    !(budget_take_memory(scopes->budget, sizeof(range)) && VEC_PUSH(list, range)))
			return;
	}
}

static int by_start(const void *a, const void *b)
{
	return ORDER(((const struct range *)a)->start, ((const struct range *)b)->start);
}

void ranges_sort(range_list *list)
{
	VEC_SORT(list, by_start);
}

Dwarf_Die *ranges_find(const range_list *list, uint64_t address)
{
	size_t count = BISECT(i, list->count, list->items[i].start <= address);
	return count && address < list->items[count - 1].end ? &list->items[count - 1].die : NULL;
}

/* The search goes into functions too, since a lambda is described inside its enclosing function. */
static bool may_hold(int tag, int wanted)
{
	return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
	       tag == DW_TAG_catch_block ||
	       (wanted == DW_TAG_subprogram &&
		(tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_module ||
		 tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
		 tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type));
}

/* One search for the scopes that have a certain tag. */
struct gathering {
	struct scopes *scopes;
	const struct unit_tree *tree;
	int wanted;
	range_list *list;
};

static void gather(const struct gathering *gathering, Dwarf_Die *parent, int depth)
{
	struct scopes *scopes = gathering->scopes;
	Dwarf_Die die;
	int err = dwarf_child(parent, &die);
	for (; !err && depth < DEEPEST_NESTING && budget_step(scopes->budget);
	     err = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);
		if (tag == gathering->wanted)
			scopes_add_ranges(scopes, gathering->tree, &die, gathering->list);
		if (may_hold(tag, gathering->wanted))
			gather(gathering, &die, depth + 1);
	}
	scopes->met_damage |= err < 0;
}

/*
 * One call of libdw can skip millions of entries, and reads the abbreviation of each. The budget
 * cannot interrupt that, so a unit is refused if it has one that is far longer than a compiler's.
 */
static bool has_sane_abbreviations(struct scopes *scopes, Dwarf_Die *root)
{
	size_t length = 0;
	for (Dwarf_Off at = 0; length <= LONGEST_ABBREVIATION_BYTES && budget_step(scopes->budget);
	     at += length) {
		Dwarf_Abbrev *abbreviation = dwarf_getabbrev(root, at, &length);
		if (abbreviation == DWARF_END_ABBREV)
			return true;
		if (!abbreviation)
			break;
	}
	scopes->met_damage = true;
	return false;
}

static range_list *list_inside(struct scopes *scopes, const struct unit_tree *tree,
			       Dwarf_Die *outer, int wanted)
{
	range_list *list = map_pointer(&scopes->lists, (uintptr_t)outer->addr);
	if (list)
		return list;
	list = map_find_or_allocate(&scopes->lists, (uintptr_t)outer->addr, sizeof(*list));
	bool is_unit = wanted == DW_TAG_subprogram;
	if (list && (!is_unit || has_sane_abbreviations(scopes, outer)))
		gather(&(struct gathering){ scopes, tree, wanted, list }, outer, 0);
	if (list && is_unit)
		ranges_sort(list);
	return list;
}

Dwarf_Die *scopes_find_function(struct scopes *scopes, struct unit_tree *tree, uint64_t address)
{
	const range_list *list = list_inside(scopes, tree, &tree->root, DW_TAG_subprogram);
	return list ? ranges_find(list, address) : NULL;
}

/* gcc lets the ranges of neighbouring calls overlap. The first call that has the address counts. */
Dwarf_Die *scopes_find_inlined(struct scopes *scopes, struct unit_tree *tree, Dwarf_Die *outer,
			       uint64_t address)
{
	const range_list *list = list_inside(scopes, tree, outer, DW_TAG_inlined_subroutine);
	for (size_t i = 0; list && i < list->count; i++)
		if (address >= list->items[i].start && address < list->items[i].end)
			return &list->items[i].die;
	return NULL;
}

void scopes_free(struct scopes *scopes)
{
	MAP_EACH_POINTER(range_list, list, &scopes->lists)
		VEC_FREE(list);
	map_free_pointers(&scopes->lists);
}

/* libdw 0.188 looks for DWARF 5's references into a shared file in the wrong file. */
static Dwarf_Die *follow(Dwarf_Attribute *reference, Dwarf_Die *result)
{
	Dwarf_Off offset = 0;
	if (reference->form != DW_FORM_ref_sup4 && reference->form != DW_FORM_ref_sup8)
		return dwarf_formref_die(reference, result);
	memcpy(&offset, reference->valp, reference->form == DW_FORM_ref_sup4 ? 4 : 8);
	return dwarf_offdie(dwarf_getalt(dwarf_cu_getdwarf(reference->cu)), offset, result);
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	const char *text = dwarf_formstring(dwarf_attr(die, name, &attribute));
	return text && *text && strnlen(text, LONGEST_NAME_BYTES) < LONGEST_NAME_BYTES ? text
										       : NULL;
}

/* The names may be in the entry for the function's abstract form, or in that for its declaration.
 */
const char *scope_name(Dwarf_Die *die)
{
	const char *plain = NULL;
	Dwarf_Die referred;
	for (int i = 0; die && i < MOST_REFERENCES; i++) {
		Dwarf_Attribute reference;
		const char *mangled = text_of(die, DW_AT_linkage_name);
		mangled = mangled ? mangled : text_of(die, DW_AT_MIPS_linkage_name);
		if (mangled)
			return mangled;
		plain = plain ? plain : text_of(die, DW_AT_name);
		bool refers = dwarf_attr(die, DW_AT_abstract_origin, &reference) ||
			      dwarf_attr(die, DW_AT_specification, &reference);
		die = refers ? follow(&reference, &referred) : NULL;
	}
	return plain;
}

/* Before DWARF 5, a call site had GNU's own tag and borrowed its attributes from other entries. */
static bool returns_to(Dwarf_Die *site, uint64_t return_address)
{
	Dwarf_Attribute attribute;
	Dwarf_Addr address;
	return (dwarf_attr(site, DW_AT_call_return_pc, &attribute) ||
		dwarf_attr(site, DW_AT_low_pc, &attribute)) &&
	       dwarf_formaddr(&attribute, &address) == 0 && address == return_address;
}

static const char *name_of_callee(Dwarf_Die *site)
{
	Dwarf_Attribute origin;
	Dwarf_Die callee;
	bool has_origin = dwarf_attr(site, DW_AT_call_origin, &origin) ||
			  dwarf_attr(site, DW_AT_abstract_origin, &origin);
	return has_origin ? scope_name(follow(&origin, &callee)) : NULL;
}

static const char *find_callee(struct scopes *scopes, Dwarf_Die *parent, uint64_t return_address,
			       int depth)
{
	Dwarf_Die die;
	const char *name = NULL;
	for (int err = dwarf_child(parent, &die);
	     !err && !name && depth < DEEPEST_NESTING && budget_step(scopes->budget);
	     err = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);
		if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)
			name = returns_to(&die, return_address) ? name_of_callee(&die) : NULL;
		else if (tag == DW_TAG_inlined_subroutine || may_hold(tag, DW_TAG_call_site))
			name = find_callee(scopes, &die, return_address, depth + 1);
	}
	return name;
}

const char *scopes_find_callee(struct scopes *scopes, Dwarf_Die *function, uint64_t return_address)
{
	return find_callee(scopes, function, return_address, 0);
}

static void add_definitions(struct scopes *scopes, Dwarf_Die *parent, struct map *names, int depth)
{
	Dwarf_Die die;
	for (int err = dwarf_child(parent, &die);
	     !err && depth < DEEPEST_NESTING && budget_step(scopes->budget);
	     err = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);
		const char *name =
			tag == DW_TAG_subprogram && !dwarf_hasattr(&die, DW_AT_declaration)
				? scope_name(&die)
				: NULL;
		if (name && budget_take_memory(scopes->budget, sizeof(struct map_slot)))
			map_insert(names, hash_text(0, name));
		if (tag == DW_TAG_namespace || tag == DW_TAG_module)
			add_definitions(scopes, &die, names, depth + 1);
	}
}

/* An assembler describes each of a function's names as a function. */
void scopes_add_definitions(struct scopes *scopes, Dwarf_Die *root, struct map *names)
{
	if (has_sane_abbreviations(scopes, root) && dwarf_srclang(root) != DW_LANG_Mips_Assembler)
		add_definitions(scopes, root, names, 0);
}
