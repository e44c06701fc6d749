/* Names only the remedies that can work for this module, and asks dpkg's files for its package. */
#include "symbols/stripped.h"

#include "base/system.h"
#include "base/text.h"

/* This folder has a file "PACKAGE.list" or "PACKAGE:ARCH.list" with the paths of each package. */
#define DPKG_LISTS "/var/lib/dpkg/info"
#define LARGEST_LIST_BYTES (32 * MIB)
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

/* Gives the letters at the start of a file's name, without "lib". */
static void copy_stem(char *stem, size_t stem_bytes, const char *path)
{
	const char *file = text_base_name(path);
	file += text_starts_with(file, "lib") ? strlen("lib") : 0;
	text_copy(stem, MIN(strspn(file, "abcdefghijklmnopqrstuvwxyz") + 1, stem_bytes), file);
}

/*
 * Reading all lists takes 25 ms or more. Most packages are named like their files, so those lists
 * are read first. `package` has room for NAME_MAX characters.
 */
static bool find_in_dpkg(const char *root, const char *path, char *package)
{
	SCOPED(folder_close) DIR *folder = opendir(FORMAT_PATH("%s" DPKG_LISTS, root));
	SCOPED(buffer_free) struct buffer list = { 0 };
	char stem[4];
	copy_stem(stem, sizeof(stem), path);
	for (int pass = 0; folder && pass < 2; pass++, rewinddir(folder))
		for (const struct dirent *entry; (entry = readdir(folder));) {
			const char *name = entry->d_name;
			const char *ending = strrchr(name, '.');
			if (!ending || strcmp(ending, ".list") != 0 ||
			    (strstr(name, stem) == NULL) != pass ||
			    !lists_path(FORMAT_PATH("%s" DPKG_LISTS "/%s", root, name), path,
					&list))
				continue;
			size_t length =
				MIN(strspn(name, PACKAGE_CHARACTERS), (size_t)(ending - name));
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
				     "a build that is not stripped");
	else if (image && find_package(image, paths->symfs, pid, path, package))
		buffer_printf(out, "install the debug package of %s (usually %s-dbgsym or %s-dbg)",
			      package, package, package);
	else
		buffer_add_text(out, "give --symdir a folder with its debug file");
	if (has_id && !(servers && *servers))
		buffer_add_text(out, ", or set DEBUGINFOD_URLS to a server that has it");
	buffer_add_text(out, ".");
}
