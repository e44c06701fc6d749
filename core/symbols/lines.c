/* libdw's own lookups are slow, need a section that clang leaves out, and miss outer inlines. */
#include "symbols/lines.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/map.h"
#include "base/text.h"

#define DEEPEST_NESTING 256

struct range {
	uint64_t start, end;
	Dwarf_Die die;
};
typedef VEC(struct range) range_list;

struct lines {
	const struct image *image;
	Dwarf *dwarf;
	struct image *shared; /* what dwz has moved out of several files */
	Dwarf *shared_dwarf;
	bool lacks_shared, has_units;
	range_list units;
	struct map functions; /* by the unit's offset: a range_list, made when first needed */
};

static void add_ranges(range_list *list, Dwarf_Die *die)
{
	Dwarf_Addr base;
	struct range range = { .die = *die };
	/* Code that the linker has dropped is left at address 0. */
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &range.start, &range.end)) > 0;)
		if (range.start > 1 && range.start < range.end && !VEC_PUSH(list, range))
			return;
}

static int by_start(const void *a, const void *b)
{
	return ORDER(((const struct range *)a)->start, ((const struct range *)b)->start);
}

static Dwarf_Die *find_range(const range_list *list, uint64_t address)
{
	size_t low = 0;
	for (size_t high = list->count; low < high;) {
		size_t middle = (low + high) / 2;
		if (list->items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && address < list->items[low - 1].end ? &list->items[low - 1].die : NULL;
}

static bool read_link(Dwarf *dwarf, const char **name, char *id)
{
	const void *bytes;
	ssize_t count = dwelf_dwarf_gnu_debugaltlink(dwarf, name, &bytes);
	if (count > 0)
		image_format_id(bytes, (size_t)count, id);
	return count > 0;
}

static bool has_link(Dwarf *dwarf)
{
	return read_link(dwarf, &(const char *){ NULL }, (char[IMAGE_ID_BYTES]){ 0 });
}

struct lines *lines_open(const struct image *image)
{
	Dwarf *dwarf =
		image_has_dwarf(image) ? dwarf_begin_elf(image->elf, DWARF_C_READ, NULL) : NULL;
	struct lines *lines = dwarf ? malloc(sizeof(*lines)) : NULL;
	if (!lines) {
		dwarf_end(dwarf);
		return NULL;
	}
	*lines = (struct lines){ image, dwarf, .lacks_shared = has_link(dwarf) };
	return lines;
}

bool lines_name_shared(const struct lines *lines, char *path, char *id)
{
	const char *name;
	char link[32];
	char own[PATH_MAX] = "";
	if (!read_link(lines->dwarf, &name, id))
		return false;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", lines->image->fd);
	bool is_beside = name[0] != '/' && readlink(link, own, sizeof(own) - 1) > 0;
	snprintf(path, PATH_MAX, "%.*s%s", is_beside ? (int)(text_base_name(own) - own) : 0, own,
		 name);
	return true;
}

/*
 * Files that share only strings get a file with only those, which libdw refuses. It is content with
 * a .debug_frame that it never reads, so the note takes that name in libelf's copy of the names.
 */
static void make_acceptable(struct image *shared)
{
	GElf_Shdr header;
	size_t names;
	char *name = image_section(shared, ".note.gnu.build-id", &header) &&
				     elf_getshdrstrndx(shared->elf, &names) == 0
			     ? elf_strptr(shared->elf, names, header.sh_name)
			     : NULL;
	if (name)
		memcpy(name, ".debug_frame", sizeof(".debug_frame"));
}

bool lines_take_shared(struct lines *lines, struct image *shared)
{
	lines->shared = shared;
	if (shared && !image_has_dwarf(shared))
		make_acceptable(shared);
	lines->shared_dwarf = shared ? dwarf_begin_elf(shared->elf, DWARF_C_READ, NULL) : NULL;
	if (!lines->shared_dwarf || has_link(lines->shared_dwarf))
		return false;
	dwarf_setalt(lines->dwarf, lines->shared_dwarf);
	lines->lacks_shared = false;
	return true;
}

static void index_units(struct lines *lines)
{
	Dwarf_Die die;
	for (Dwarf_CU *unit = NULL;
	     dwarf_get_units(lines->dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
		add_ranges(&lines->units, &die);
	VEC_SORT(&lines->units, by_start);
	lines->has_units = true;
}

void lines_close(struct lines *lines)
{
	if (!lines)
		return;
	MAP_EACH(slot, &lines->functions) {
		if (slot->pointer)
			VEC_FREE((range_list *)slot->pointer);
		free(slot->pointer);
	}
	map_free(&lines->functions);
	VEC_FREE(&lines->units);
	dwarf_end(lines->dwarf);
	dwarf_end(lines->shared_dwarf);
	image_close(lines->shared);
	free(lines);
}

/* A lambda's code is described inside the function that it stands in. */
static void add_functions(range_list *list, Dwarf_Die *parent, int depth)
{
	Dwarf_Die die;
	for (int err = dwarf_child(parent, &die); !err && depth < DEEPEST_NESTING;
	     err = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);
		if (tag == DW_TAG_subprogram)
			add_ranges(list, &die);
		if (tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_module ||
		    tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
		    tag == DW_TAG_lexical_block)
			add_functions(list, &die, depth + 1);
	}
}

static Dwarf_Die *find_function(struct lines *lines, Dwarf_Die *unit, uint64_t address)
{
	struct map_slot *slot = map_insert(&lines->functions, dwarf_dieoffset(unit));
	if (slot && !slot->pointer && (slot->pointer = calloc(1, sizeof(range_list)))) {
		add_functions(slot->pointer, unit, 0);
		VEC_SORT((range_list *)slot->pointer, by_start);
	}
	return slot && slot->pointer ? find_range(slot->pointer, address) : NULL;
}

/* Moves to the inlined call, directly inside the scope, that has the address. */
static bool enter_inlined(Dwarf_Die *scope, uint64_t address, int depth)
{
	Dwarf_Die die;
	for (int err = dwarf_child(scope, &die); !err && depth < DEEPEST_NESTING;
	     err = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);
		Dwarf_Die inner = die;
		if (tag == DW_TAG_inlined_subroutine
			    ? dwarf_haspc(&die, address) > 0
			    : tag == DW_TAG_lexical_block &&
				      enter_inlined(&inner, address, depth + 1)) {
			*scope = inner;
			return true;
		}
	}
	return false;
}

static const char *name_of(Dwarf_Die *die)
{
	static const unsigned names[] = { DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name };
	Dwarf_Attribute attribute;
	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (dwarf_attr_integrate(die, names[i], &attribute))
			return dwarf_formstring(&attribute);
	return NULL;
}

static void place_call(Dwarf_Die *unit, Dwarf_Die *call, struct inlined *caller)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file;
	Dwarf_Word line;
	Dwarf_Files *files;
	if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file) == 0 &&
	    dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line) == 0 &&
	    dwarf_getsrcfiles(unit, &files, NULL) == 0) {
		caller->file = dwarf_filesrc(files, file, NULL, NULL);
		caller->line = (int)MIN(line, INT32_MAX);
	}
}

size_t lines_lookup(struct lines *lines, uint64_t address, struct inlined *chain)
{
	/* Left to itself, libdw opens whatever the link names: a pipe, or another build. */
	if (lines->lacks_shared)
		return 0;
	if (!lines->has_units)
		index_units(lines);
	Dwarf_Die *unit = find_range(&lines->units, address);
	if (!unit)
		return 0;
	Dwarf_Attribute attribute;
	const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	Dwarf_Die *function = find_function(lines, unit, address);
	Dwarf_Die scope = function ? *function : *unit;
	struct inlined outwards[MOST_INLINED] = { { function ? name_of(function) : NULL, folder,
						    NULL, 0 } };
	size_t count = 1;
	for (; function && count < MOST_INLINED && enter_inlined(&scope, address, 0); count++) {
		place_call(unit, &scope, &outwards[count - 1]);
		outwards[count] = (struct inlined){ name_of(&scope), folder, NULL, 0 };
	}
	Dwarf_Line *line = count < MOST_INLINED ? dwarf_getsrc_die(unit, address) : NULL;
	if (line && dwarf_lineno(line, &outwards[count - 1].line) == 0)
		outwards[count - 1].file = dwarf_linesrc(line, NULL, NULL);
	for (size_t i = 0; i < count; i++)
		chain[i] = outwards[count - 1 - i];
	return count;
}
