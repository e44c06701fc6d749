/* Names only the remedies that can work for this module, and asks dpkg's files for its package. */
#include "symbols/stripped.h"

#include "base/arena.h"
#include "base/system.h"
#include "base/text.h"

/* This folder has a file "PACKAGE.list" or "PACKAGE:ARCH.list" with the paths of each package. */
#define DPKG_LISTS "/var/lib/dpkg/info"
#define LARGEST_LIST_BYTES (32 * MIB)
#define STEM_LENGTH 3U
#define PACKAGE_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789+-."

static bool has_line(const struct buffer *list, const char *text)
{
	const char *line = FORMAT_PATH("\n%s\n", text);
	return memmem(list->data, list->size, line, strlen(line)) != NULL;
}

/* Where /lib is a link to /usr/lib, a package may still list its files under /lib. */
static bool lists_path(const char *list_path, const char *path, struct buffer *list)
{
	SCOPED(file_close) int fd = file_open_regular(list_path, &(struct stat){ 0 });
	buffer_truncate(list, 0);
	return fd >= 0 && file_read_rest(fd, LARGEST_LIST_BYTES, list) == 0 && list->size &&
	       (has_line(list, path) ||
		(text_starts_with(path, "/usr/") && has_line(list, path + strlen("/usr"))));
}

/* The list of one package, and how much its name has in common with a path. */
struct candidate {
	const char *name;
	size_t likeness;
};

static int by_likeness(const void *a, const void *b)
{
	return ORDER(((const struct candidate *)b)->likeness,
		     ((const struct candidate *)a)->likeness);
}

/*
 * Most packages are named like their files, as zlib1g is like libz.so.1. Others are named like a
 * folder, as cpp-12 is like /usr/lib/gcc/x86_64-linux-gnu/12/cc1.
 */
static size_t likeness_of(const char *package, const char *path)
{
	const char *file = text_base_name(path);
	file += text_starts_with(file, "lib") ? strlen("lib") : 0;
	size_t stem_length = MIN(strspn(file, "abcdefghijklmnopqrstuvwxyz"), STEM_LENGTH);
	size_t length = strcspn(package, ":.");
	size_t likeness = memmem(package, length, file, stem_length) ? NAME_MAX : 0;
	for (const char *word = package; word < package + length; word += strcspn(word, "-:.") + 1)
		likeness += memmem(path, strlen(path), word, strcspn(word, "-:.")) != NULL;
	return likeness;
}

/*
 * Reading all lists takes 25 ms, and far longer from a disk, so the likeliest are read first.
 * `package` has room for NAME_MAX characters.
 */
static bool find_in_dpkg(const char *root, const char *path, char *package)
{
	SCOPED(folder_close) DIR *folder = opendir(FORMAT_PATH("%s" DPKG_LISTS, root));
	SCOPED(arena_free) struct arena names = { 0 };
	SCOPED_VEC VEC(struct candidate) candidates = { 0 };
	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		const char *ending = strrchr(entry->d_name, '.');
		const char *name = ending && strcmp(ending, ".list") == 0
					   ? arena_copy_text(&names, entry->d_name)
					   : NULL;
		if (name &&
		    !VEC_PUSH(&candidates, (struct candidate){ name, likeness_of(name, path) }))
			return false;
	}
	VEC_SORT(&candidates, by_likeness);
	SCOPED(buffer_free) struct buffer list = { 0 };
	VEC_EACH(candidate, &candidates) {
		const char *name = candidate->name;
		if (!lists_path(FORMAT_PATH("%s" DPKG_LISTS "/%s", root, name), path, &list))
			continue;
		size_t length =
			MIN(strspn(name, PACKAGE_CHARACTERS), strlen(name) - strlen(".list"));
		text_copy(package, length + 1, name);
		return length > 0;
	}
	return false;
}

/* Only the database of the system that the module was found in can speak for it. */
static bool find_package(const struct image *image, const char *symfs, int32_t pid,
			 const char *path, char *package)
{
	if (!text_starts_with(path, "/usr/") && !text_starts_with(path, "/lib") &&
	    !text_starts_with(path, "/opt/") && !text_starts_with(path, "/bin/") &&
	    !text_starts_with(path, "/sbin/"))
		return false;
	const char *found = FORMAT_PATH("/proc/self/fd/%d", image->fd);
	const char *const roots[] = { symfs, "", pid ? FORMAT_PATH("/proc/%d/root", pid) : "" };
	for (size_t i = 0; i < COUNT_OF(roots); i++)
		if (file_is_same(found, FORMAT_PATH("%s%s", roots[i], path)))
			return find_in_dpkg(roots[i], path, package);
	return false;
}

static bool has_names(const struct image *image)
{
	return image && (image_find_section(image, ".symtab", NULL) || image_has_dwarf(image));
}

void stripped_advise(const struct functions *functions, const struct symbol_paths *paths,
		     int32_t pid, const char *path, const char *id, struct buffer *out)
{
	const struct image *image = functions->image;
	const char *servers = secure_getenv("DEBUGINFOD_URLS");
	char package[NAME_MAX + 1];
	bool has_id = image_id_is_build_id(id);
	/* With neither the file nor its build id, no remedy is known to work. */
	if (has_names(image) || has_names(functions->debug) || (!image && !has_id))
		return;
	buffer_printf(out, "%s is stripped, so functions in it are named by their offsets; ",
		      text_base_name(path));
	if (!has_id && !image_find_section(image, ".gnu_debuglink", NULL))
		buffer_add_text(out, "it has no build id by which to find a debug file, so profile "
				     "a build that is not stripped, or one that has a debug link");
	else if (image && find_package(image, paths->symfs, pid, path, package))
		buffer_printf(out, "install the debug package of %s (usually %s-dbgsym or %s-dbg)",
			      package, package, package);
	else
		buffer_add_text(out, "give --symdir a folder with its debug file");
	if (has_id && !(servers && *servers))
		buffer_add_text(out, ", or set DEBUGINFOD_URLS to a server that has it");
	buffer_add_text(out, ".");
}
