/* Keeps an index of a module's compilation units, and reads each one when an address leads to it.
 */
#include "symbols/lines.h"

#include <dwarf.h>

#include "base/text.h"
#include "binary/dwarf/line_table.h"
#include "binary/dwarf/split.h"

struct unit {
	Dwarf_CU *previous;
	bool is_read;
	const char *folder;
	struct unit_tree tree;
	struct line_table table;
};

struct lines {
	struct finder *finder;
	struct debug_owner owner;
	struct dwarf_file *file;
	/* the file into which dwz has moved what several files have in common */
	struct dwarf_file *shared;
	struct split_units split;
	struct budget budget;
	struct scopes scopes;
	range_list unit_ranges;
	GROUPS(struct unit) units; /* by the address of their Dwarf_CU */
	struct map definitions;    /* the hashes of the names of all functions, made on demand */
	bool has_read_definitions, has_all_definitions;
	bool has_noted_damage, has_noted_budget;
};

static void note_error(const struct lines *lines, const char *problem, const char *consequence)
{
	finder_note(lines->finder, "The debug information of %s %s, so %s.", lines->owner.path,
		    problem, consequence);
}

static bool open_file(struct lines *lines, const struct image *image, struct dwarf_file **out)
{
	int err = dwarf_file_open(image, DWARF_UNITS, out);
	if (err == -ENOTSUP || err == -ENOMEM)
		note_error(lines, dwarf_describe_error(err), "there are no lines");
	else if (err)
		note_error(lines, dwarf_describe_error(err),
			   "there are no lines; build or install it again");
	else
		budget_grant(&lines->budget, (*out)->sections.stored_bytes);
	return !err;
}

/* Returns false if the DWARF needs a shared file and there is no usable one. */
static bool attach_shared(struct lines *lines, const struct image *image)
{
	char id[IMAGE_ID_BYTES];
	const char *name = image_shared_link(image, id);
	if (!name)
		return true;
	const char *found_at = lines->owner.found_at;
	int folder_length = name[0] == '/' ? 0 : (int)(text_base_name(found_at) - found_at);
	const char *path = FORMAT_PATH("%.*s%s", folder_length, found_at, name);
	struct image *shared = finder_open_shared(lines->finder, lines->owner.pid, path, id);
	if (!shared)
		finder_note(lines->finder,
			    "The debug information of %s lacks %.*s, the file that it shares with "
			    "others, so there are no lines; install it again, or give --symdir a "
			    "folder with that file.",
			    lines->owner.path, PATH_MAX, path);
	else if (open_file(lines, shared, &lines->shared))
		dwarf_setalt(lines->file->dwarf, lines->shared->dwarf);
	image_close(shared);
	return lines->shared != NULL;
}

static void note_trouble(struct lines *lines)
{
	if (lines->budget.is_spent && !lines->has_noted_budget)
		note_error(lines, "needs more time or memory than a file of its size may take",
			   "some lines are missing");
	else if (!lines->budget.is_spent && lines->scopes.met_damage && !lines->has_noted_damage)
		note_error(
			lines, dwarf_describe_error(-EBADMSG),
			"some lines or inlined functions are missing; build or install it again");
	lines->has_noted_budget = lines->budget.is_spent;
	lines->has_noted_damage = lines->scopes.met_damage;
}

/* The shared file's units have no code. They are visited so that libdw lists them in the budget. */
static void index_units(struct lines *lines, const struct dwarf_file *file)
{
	Dwarf_Die die;
	Dwarf_CU *previous = NULL;
	for (Dwarf_Off at = 0;
	     file && budget_step(&lines->budget) && dwarf_file_next_unit(file, &at, &die);
	     previous = die.cu) {
		size_t count = lines->unit_ranges.count;
		struct unit new = { previous, .tree.root = die };
		lines->scopes.met_damage |= !die.cu;
		if (file == lines->file && die.cu)
			scopes_add_ranges(&lines->scopes, &new.tree, &die, &lines->unit_ranges);
		if (lines->unit_ranges.count > count &&
		    !GROUP_FOR(&lines->units, (uintptr_t)die.cu, new))
			lines->unit_ranges.count = count;
	}
}

struct lines *lines_open(const struct image *image, const char *module_path, struct finder *finder,
			 int32_t pid)
{
	struct lines *lines = image_has_dwarf(image)
				      ? NEW(struct lines, finder, { pid, module_path, "" },
					    .budget = budget_new())
				      : NULL;
	if (!lines)
		return NULL;
	image_read_path(image, lines->owner.found_at);
	if (!open_file(lines, image, &lines->file) || !attach_shared(lines, image)) {
		lines_close(lines);
		return NULL;
	}
	lines->scopes.budget = &lines->budget;
	lines->split = (struct split_units){ finder, &lines->owner, lines->file,
					     .budget = &lines->budget };
	/* A large folder takes long to index, which must not count against the budget. */
	finder_index_symdirs(finder);
	budget_start(&lines->budget);
	index_units(lines, lines->file);
	index_units(lines, lines->shared);
	ranges_sort(&lines->unit_ranges);
	budget_stop(&lines->budget);
	note_trouble(lines);
	return lines;
}

void lines_close(struct lines *lines)
{
	if (!lines)
		return;
	scopes_free(&lines->scopes);
	split_units_free(&lines->split);
	map_free(&lines->definitions);
	GROUPS_FREE(&lines->units);
	VEC_FREE(&lines->unit_ranges);
	dwarf_file_close(lines->file);
	dwarf_file_close(lines->shared);
	free(lines);
}

static struct unit *read_unit(struct lines *lines, Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	struct unit *unit =
		&lines->units.items[map_number(&lines->units.index, (uintptr_t)die->cu) - 1];
	if (unit->is_read)
		return unit;
	unit->is_read = true;
	unit->folder = dwarf_formstring(dwarf_attr(die, DW_AT_comp_dir, &attribute));
	if (!line_table_read(lines->file, die, unit->previous, &lines->budget, &unit->table))
		lines->scopes.met_damage = true;
	if (split_is_skeleton(die))
		split_units_open(&lines->split, die, &unit->tree);
	return unit;
}

static size_t read_chain(struct lines *lines, struct unit *unit, uint64_t address,
			 struct inlined *chain)
{
	Dwarf_Die *scope = scopes_find_function(&lines->scopes, &unit->tree, address);
	struct inlined *last = chain;
	*last = (struct inlined){ scope ? scope_name(scope) : NULL, .folder = unit->folder };
	while (scope && budget_step(&lines->budget) &&
	       (scope = scopes_find_inlined(&lines->scopes, &unit->tree, scope, address))) {
		line_table_find_call(&unit->table, scope, &last->file, &last->line);
		if (last == &chain[MOST_INLINED - 1])
			return MOST_INLINED;
		*++last = (struct inlined){ scope_name(scope), .folder = unit->folder };
	}
	line_table_find(&unit->table, address, &last->file, &last->line);
	return (size_t)(last - chain) + 1;
}

size_t lines_lookup(struct lines *lines, uint64_t address, struct inlined *chain)
{
	Dwarf_Die *die = lines->budget.is_spent ? NULL : ranges_find(&lines->unit_ranges, address);
	if (!die)
		return 0;
	budget_start(&lines->budget);
	size_t count = read_chain(lines, read_unit(lines, die), address, chain);
	budget_stop(&lines->budget);
	note_trouble(lines);
	/* A chain that the budget has cut short would give a line to the wrong function. */
	return lines->budget.is_spent ? 0 : count;
}

const char *lines_find_callee(struct lines *lines, uint64_t return_address)
{
	uint64_t call = return_address - 1;
	Dwarf_Die *die = lines->budget.is_spent ? NULL : ranges_find(&lines->unit_ranges, call);
	if (!die)
		return NULL;
	budget_start(&lines->budget);
	Dwarf_Die *caller =
		scopes_find_function(&lines->scopes, &read_unit(lines, die)->tree, call);
	const char *name =
		caller ? scopes_find_callee(&lines->scopes, caller, return_address) : NULL;
	budget_stop(&lines->budget);
	note_trouble(lines);
	return name;
}

/* Returns false if some are missing. It would take too long to open the file of every split unit.
 */
static bool read_definitions(struct lines *lines)
{
	Dwarf_Die die;
	for (Dwarf_Off at = 0;
	     budget_step(&lines->budget) && dwarf_file_next_unit(lines->file, &at, &die);) {
		if (!die.cu || split_is_skeleton(&die))
			return false;
		scopes_add_definitions(&lines->scopes, &die, &lines->definitions);
	}
	return !lines->budget.is_spent && !lines->scopes.met_damage;
}

bool lines_lack_function(struct lines *lines, const char *name)
{
	if (!lines->has_read_definitions) {
		lines->has_read_definitions = true;
		budget_start(&lines->budget);
		lines->has_all_definitions = read_definitions(lines);
		budget_stop(&lines->budget);
		note_trouble(lines);
	}
	return lines->has_all_definitions && !map_find(&lines->definitions, hash_text(0, name));
}
