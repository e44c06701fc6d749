/*
 * Keeps its own index of compilation units and functions. libdw's lookups by address are slow, need
 * a section (.debug_aranges) that clang leaves out, and miss the outer ones of nested inlined
 * calls.
 */
#include "symbols/lines.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <libgen.h>
#include <unistd.h>

#include "base/text.h"

#define DEEPEST_NESTING 256

struct range {
	uint64_t start, end;
	Dwarf_Die die;
};
typedef VEC(struct range) range_list;

struct lines {
	Dwarf *dwarf;
	/* the file into which dwz has moved what several files have in common */
	struct image *shared;
	Dwarf *shared_dwarf;
	range_list units;
	/* a unit's offset -> the range_list of its functions, made on demand */
	struct map functions;
};

static void add_ranges(range_list *list, Dwarf_Die *die)
{
	Dwarf_Addr base;
	struct range range = { .die = *die };
	/* The linker leaves the ranges of code that it has dropped at address 0 or 1. */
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
	size_t count = BISECT(i, list->count, list->items[i].start <= address);
	return count && address < list->items[count - 1].end ? &list->items[count - 1].die : NULL;
}

static bool read_link(Dwarf *dwarf, const char **name, char *id)
{
	const void *bytes = NULL;
	ssize_t count = dwelf_dwarf_gnu_debugaltlink(dwarf, name, &bytes);
	return image_format_id(bytes, count, id);
}

/*
 * If files share only strings, dwz writes a shared file that has only strings, which libdw refuses.
 * libdw does accept a file with a .debug_frame section, and never reads that section. So the build
 * id's section gets that name, in libelf's own copy of the section names.
 */
static void make_acceptable(struct image *shared)
{
	GElf_Shdr header;
	size_t names;
	char *name = image_find_section(shared, ".note.gnu.build-id", &header) &&
				     elf_getshdrstrndx(shared->elf, &names) == 0
			     ? elf_strptr(shared->elf, names, header.sh_name)
			     : NULL;
	if (name)
		memcpy(name, ".debug_frame", sizeof(".debug_frame"));
}

/*
 * Returns false if the DWARF needs a shared file and there is no usable one. libdw must never look
 * for that file itself, since it opens whatever the link names, even a pipe or another build.
 */
static bool attach_shared(struct lines *lines, int fd, struct finder *finder, int32_t pid)
{
	const char *name;
	char id[IMAGE_ID_BYTES];
	char own[PATH_MAX] = "";
	if (!read_link(lines->dwarf, &name, id))
		return true;
	bool is_relative = name[0] != '/' &&
			   readlink(FORMAT_PATH("/proc/self/fd/%d", fd), own, sizeof(own) - 1) > 0;
	const char *path = is_relative ? FORMAT_PATH("%s/%s", dirname(own), name) : name;
	struct image *shared = lines->shared = finder_open_shared(finder, pid, path, id);
	if (shared && !image_has_dwarf(shared))
		make_acceptable(shared);
	lines->shared_dwarf = shared ? dwarf_begin_elf(shared->elf, DWARF_C_READ, NULL) : NULL;
	if (!lines->shared_dwarf || read_link(lines->shared_dwarf, &name, id))
		return false;
	dwarf_setalt(lines->dwarf, lines->shared_dwarf);
	return true;
}

/*
 * libdw 0.188 reads past the end of a section of strings if the last one has no NUL. Call this
 * after dwarf_begin_elf, which unpacks compressed sections.
 */
static bool has_whole_strings(const struct image *image)
{
	static const char *const names[] = { ".debug_str", ".debug_line_str" };
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		const Elf_Data *data = elf_getdata(image_find_section(image, names[i], NULL), NULL);
		if (data && data->d_size && ((const char *)data->d_buf)[data->d_size - 1])
			return false;
	}
	return true;
}

struct lines *lines_open(const struct image *image, struct finder *finder, int32_t pid)
{
	struct lines *lines = image_has_dwarf(image) ? calloc(1, sizeof(*lines)) : NULL;
	if (!lines || !(lines->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL)) ||
	    !has_whole_strings(image) || !attach_shared(lines, image->fd, finder, pid) ||
	    (lines->shared && !has_whole_strings(lines->shared))) {
		lines_close(lines);
		return NULL;
	}
	Dwarf_Die die;
	for (Dwarf_CU *unit = NULL;
	     dwarf_get_units(lines->dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
		add_ranges(&lines->units, &die);
	VEC_SORT(&lines->units, by_start);
	return lines;
}

void lines_close(struct lines *lines)
{
	if (!lines)
		return;
	MAP_EACH_POINTER(range_list, functions, &lines->functions)
		VEC_FREE(functions);
	map_free_pointers(&lines->functions);
	VEC_FREE(&lines->units);
	dwarf_end(lines->dwarf);
	dwarf_end(lines->shared_dwarf);
	image_close(lines->shared);
	free(lines);
}

/* The search goes into functions too, since a lambda is described inside its enclosing function. */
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
	Dwarf_Off key = dwarf_dieoffset(unit);
	bool is_new = !map_find(&lines->functions, key);
	range_list *functions = map_find_or_allocate(&lines->functions, key, sizeof(*functions));
	if (functions && is_new) {
		add_functions(functions, unit, 0);
		VEC_SORT(functions, by_start);
	}
	return functions ? find_range(functions, address) : NULL;
}

/* Moves *scope to the inlined call that lies directly inside it and covers the address, if any. */
static bool enter_inlined(Dwarf_Die *scope, uint64_t address, int depth)
{
	Dwarf_Die die;
	for (int err = dwarf_child(scope, &die); !err && depth < DEEPEST_NESTING;
	     err = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);
		Dwarf_Die inner = die;
		if ((tag == DW_TAG_inlined_subroutine && dwarf_haspc(&die, address) > 0) ||
		    (tag == DW_TAG_lexical_block && enter_inlined(&inner, address, depth + 1))) {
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

/* Sets the caller's file and line to the place where an inlined call is made. */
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
	Dwarf_Die *unit = find_range(&lines->units, address);
	if (!unit)
		return 0;
	Dwarf_Attribute attribute;
	const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	Dwarf_Die *function = find_function(lines, unit, address);
	Dwarf_Die scope = function ? *function : *unit;
	chain[0] = (struct inlined){ function ? name_of(function) : NULL, .folder = folder };
	size_t count = 1;
	for (; function && count < MOST_INLINED && enter_inlined(&scope, address, 0); count++) {
		place_call(unit, &scope, &chain[count - 1]);
		chain[count] = (struct inlined){ name_of(&scope), .folder = folder };
	}
	Dwarf_Line *line = count < MOST_INLINED ? dwarf_getsrc_die(unit, address) : NULL;
	if (line && dwarf_lineno(line, &chain[count - 1].line) == 0)
		chain[count - 1].file = dwarf_linesrc(line, NULL, NULL);
	return count;
}
