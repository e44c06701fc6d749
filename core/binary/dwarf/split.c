/*
 * Shows each split unit to libdw as a file of its own. That file has the unit's parts of the .dwo
 * sections, and the parts of the program's addresses and ranges that the skeleton points at.
 */
#include "binary/dwarf/split.h"

#include <dwarf.h>

#include "base/system.h"
#include "base/text.h"
#include "binary/dwarf/package.h"

/* A file is read only once, however many skeletons lead to it. */
struct split_file {
	int err;
	struct dwarf_sections sections;
};

/* The search for one skeleton's unit. */
struct search {
	struct split_units *units;
	Dwarf_Die *skeleton;
	uint64_t id;
	Dwarf_Half version;
	struct unit_tree *tree;
	int err; /* what was wrong with the first file that was there and could not be used */
	char wrong[PATH_MAX];
};

static const char *name_of_file(Dwarf_Die *skeleton)
{
	Dwarf_Attribute name;
	bool has_name = dwarf_attr(skeleton, DW_AT_dwo_name, &name) ||
			dwarf_attr(skeleton, DW_AT_GNU_dwo_name, &name);
	return has_name ? dwarf_formstring(&name) : NULL;
}

bool split_is_skeleton(Dwarf_Die *unit)
{
	return name_of_file(unit) != NULL;
}

static const struct split_file *read_file(struct split_units *units, int fd,
					  const struct stat *stat)
{
	uint64_t key = hash_number(hash_number(0, stat->st_dev), stat->st_ino);
	bool is_new = !map_find(&units->files, key);
	struct split_file *file = map_find_or_allocate(&units->files, key, sizeof(*file));
	struct image *image = NULL;
	if (!file || !is_new)
		return file;
	file->err = image_open(fd, &image);
	if (!file->err)
		file->err = dwarf_sections_read(image, DWARF_SPLIT_UNITS, &file->sections);
	image_close(image);
	budget_grant(units->budget, file->sections.stored_bytes);
	for (size_t i = 0; !file->err && i < DEBUG_SECTIONS; i++)
		if (!budget_take_memory(units->budget, file->sections.of[i].size_bytes))
			file->err = -ENOMEM;
	if (file->err)
		dwarf_sections_free(&file->sections);
	return file;
}

/* Returns the part of one of the program's sections at which an attribute of the skeleton points.
 */
static struct dwarf_contents part_at(const struct search *search, enum dwarf_section section,
				     unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word offset = 0;
	if (dwarf_attr(search->skeleton, name, &attribute) &&
	    dwarf_formudata(&attribute, &offset) != 0)
		return (struct dwarf_contents){ 0 };
	return dwarf_contents_from(search->units->skeletons->sections.of[section], offset);
}

/* Every unit is visited, so that libdw does not do that later, outside the budget. */
static int find_root(const struct search *search, const struct dwarf_file *file, Dwarf_Die *root)
{
	int err = -EBADMSG;
	Dwarf_Die die;
	for (Dwarf_Off at = 0;
	     budget_step(search->units->budget) && dwarf_file_next_unit(file, &at, &die);) {
		uint8_t type;
		uint64_t id;
		if (!err || dwarf_cu_info(die.cu, NULL, &type, NULL, NULL, &id, NULL, NULL) != 0 ||
		    (type != DW_UT_split_compile && type != DW_UT_skeleton))
			continue;
		err = id == search->id ? 0 : -ESTALE;
		*root = die;
	}
	return err;
}

static int open_unit(const struct search *search, struct dwarf_sections parts)
{
	struct split_units *units = search->units;
	int err = parts.of[DEBUG_CU_INDEX].size_bytes ? package_narrow_to_unit(&parts, search->id)
						      : 0;
	bool is_standard = search->version >= 5;
	parts.of[DEBUG_ADDR] =
		part_at(search, DEBUG_ADDR, is_standard ? DW_AT_addr_base : DW_AT_GNU_addr_base);
	parts.of[DEBUG_RANGES] = part_at(search, DEBUG_RANGES, DW_AT_GNU_ranges_base);

	struct dwarf_file *file = NULL;
	struct unit_tree tree = { .range_lists = parts.of[DEBUG_RNGLISTS] };
	if (!err)
		err = dwarf_file_open_parts(units->skeletons, &parts, &file);
	if (!err)
		err = find_root(search, file, &tree.root);
	if (!err && !VEC_PUSH(&units->opened, file))
		err = -ENOMEM;
	if (err) {
		dwarf_file_close(file);
		return err;
	}
	dwarf_lowpc(search->skeleton, &tree.base_address);
	*search->tree = tree;
	return 0;
}

static bool try_file(void *user, const char *path)
{
	struct search *search = user;
	struct stat stat;
	SCOPED(file_close) int fd = file_open_regular(path, &stat);
	if ((fd < 0 && fd != -ENOEXEC && fd != -EACCES) || !budget_step(search->units->budget))
		return false;
	const struct split_file *file = fd < 0 ? NULL : read_file(search->units, fd, &stat);
	int err = fd < 0      ? fd
		  : !file     ? -ENOMEM
		  : file->err ? file->err
			      : open_unit(search, file->sections);
	if (err && !search->err) {
		search->err = err;
		text_copy(search->wrong, sizeof(search->wrong), path);
	}
	return !err;
}

static void note_failure(const struct search *search, const char *path)
{
	const char *problem = !search->err              ? "is missing"
			      : search->err == -ESTALE  ? "is of another build"
			      : search->err == -EACCES  ? "may not be read"
			      : search->err == -ENOEXEC ? "is not an ELF file"
			      : search->err == -ENOENT  ? "has no split debug information"
							: dwarf_describe_error(search->err);
	const char *module = text_base_name(search->units->owner->path);
	finder_note(search->units->finder,
		    "%s has split debug information, and %s %s, so some inlined functions are not "
		    "shown and their lines count as the caller's; give --symdir a folder with this "
		    "build's .dwo files or with %s.dwp.",
		    module, search->err ? search->wrong : path, problem, module);
}

void split_units_open(struct split_units *units, Dwarf_Die *skeleton, struct unit_tree *tree)
{
	Dwarf_Attribute attribute;
	struct search search = { units, skeleton, .tree = tree };
	const char *name = name_of_file(skeleton);
	const char *folder = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute));
	const char *path =
		FORMAT_PATH("%.*s%s%.*s", PATH_MAX, folder && name[0] != '/' ? folder : "",
			    folder && name[0] != '/' ? "/" : "", PATH_MAX, name);
	dwarf_cu_info(skeleton->cu, &search.version, NULL, NULL, NULL, &search.id, NULL, NULL);
	if (split_paths_offer(units->finder, units->owner, path, try_file, &search) ||
	    units->has_noted || units->budget->is_spent)
		return;
	units->has_noted = true;
	note_failure(&search, path);
}

void split_units_free(struct split_units *units)
{
	VEC_EACH(file, &units->opened)
		dwarf_file_close(*file);
	VEC_FREE(&units->opened);
	MAP_EACH_POINTER(struct split_file, file, &units->files)
		dwarf_sections_free(&file->sections);
	map_free_pointers(&units->files);
}
