/* Walks through all the entries of the DWARF. */
#include "probes/inlined.h"

#include <dwarf.h>

#include "base/names/demangle.h"
#include "base/system.h"
#include "base/text.h"
#include "binary/dwarf/scopes.h"
#include "symbols/frame_kind.h"

#define NAMED_CALLERS 3
#define DEEPEST_NESTING 64
/* Unpacking more than this would hold up the start for seconds. */
#define LARGEST_BYTES (32 * MIB)

struct search {
	const char *function, *own_name; /* with and without its scopes */
	Dwarf_Die unit;
	size_t callers;
	const void *last_caller; /* the address of its entry */
	struct buffer *out;
};

static struct plain_name plain_name_of_entry(Dwarf_Die *die)
{
	const char *name = scope_name(die);
	SCOPED_FREE char *readable = name ? demangle(name) : NULL;
	struct plain_name plain;
	plain_name_of(readable ? readable : name ? name : NAME_UNKNOWN, &plain);
	return plain;
}

/* A function that is local to its file has no mangled name in the DWARF, and so no scopes. */
static bool is_wanted(const struct search *search, Dwarf_Die *die)
{
	const char *name = dwarf_diename(die);
	if (!name || strcmp(name, search->own_name) != 0)
		return false;
	struct plain_name plain = plain_name_of_entry(die);
	return strcmp(plain.text, search->function) == 0 || strcmp(plain.text, name) == 0;
}

/* Names each caller once, with the first of its calls that the walk meets. */
static void add_caller(struct search *search, Dwarf_Die *caller, Dwarf_Die *call)
{
	if (caller->addr == search->last_caller)
		return;
	search->last_caller = caller->addr;
	if (search->callers++ >= NAMED_CALLERS)
		return;
	Dwarf_Attribute attribute;
	Dwarf_Word file = 0;
	Dwarf_Word line = 0;
	Dwarf_Files *files = NULL;
	dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file);
	dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line);
	dwarf_getsrcfiles(&search->unit, &files, NULL);
	const char *path = files ? dwarf_filesrc(files, file, NULL, NULL) : NULL;
	buffer_printf(search->out, "%s%s", search->callers > 1 ? ", " : "",
		      plain_name_of_entry(caller).text);
	if (path)
		buffer_printf(search->out, " (%s:%" PRIu64 ")", text_base_name(path), line);
}

/* `caller` is the function around the parent, or NULL. */
static void walk(struct search *search, Dwarf_Die *parent, Dwarf_Die *caller, int depth)
{
	Dwarf_Die die;
	for (int err = dwarf_child(parent, &die); !err && depth < DEEPEST_NESTING;
	     err = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);
		if (tag == DW_TAG_inlined_subroutine && caller && is_wanted(search, &die))
			add_caller(search, caller, &die);
		else if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
			 tag == DW_TAG_lexical_block || tag == DW_TAG_namespace)
			walk(search, &die, tag == DW_TAG_subprogram ? &die : caller, depth + 1);
	}
}

bool inlined_describe(struct probe_files *files, struct probe_file *file, const char *function,
		      int64_t deadline_ns, struct buffer *out)
{
	probe_file_symbols(files, file);
	const struct image *image =
		file->functions.debug ? file->functions.debug : file->functions.image;
	struct dwarf_file *dwarf = NULL;
	GElf_Shdr header;
	if (clock_now_ns() > deadline_ns || !image_find_debug_section(image, "info", &header) ||
	    header.sh_size > LARGEST_BYTES || dwarf_file_open(image, DWARF_UNITS, &dwarf) != 0)
		return false;
	const char *last_scope = strrchr(function, ':');
	struct search search = { function, last_scope ? last_scope + 1 : function, .out = out };
	for (Dwarf_Off offset = 0;
	     clock_now_ns() < deadline_ns && dwarf_file_next_unit(dwarf, &offset, &search.unit);)
		if (search.unit.addr)
			walk(&search, &search.unit, NULL, 0);
	if (search.callers > NAMED_CALLERS)
		buffer_printf(out, " and %zu more", search.callers - NAMED_CALLERS);
	dwarf_file_close(dwarf);
	return search.callers > 0;
}
