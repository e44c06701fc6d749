/* Tries the places where a module's files may be, in order, and checks each file that it finds. */
#include "binary/finder.h"

#include <elfutils/libdwelf.h>
#include <fts.h>
#include <unistd.h>
#include <zlib.h>

#include "base/system.h"
#include "base/text.h"
#include "binary/zip.h"

#define DEBUG_ROOT "/usr/lib/debug"
#define LARGEST_SOURCE_BYTES (32 * MIB)

struct wanted {
	struct finder *finder;
	const char *path, *id;
	bool debug;    /* the module's debug file is wanted, and not the module itself */
	GElf_Word crc; /* the debug file's checksum, which identifies it if there is no build id */
	bool has_crc;
	char wrong[PATH_MAX]; /* the first file that had the right name but the wrong content */
};

void finder_note(struct finder *finder, const char *format, ...)
{
	char text[2 * PATH_MAX];
	FORMAT_ARGUMENTS(text, format);
	buffer_add(&finder->notes, text, strlen(text) + 1);
}

static bool has_crc(const struct image *image, GElf_Word wanted)
{
	unsigned char block[65536];
	uLong crc = 0;
	ssize_t got;
	for (off_t at = 0; (got = pread(image->fd, block, sizeof(block), at)) > 0; at += got)
		crc = crc32(crc, block, (uInt)got);
	return crc == wanted;
}

static bool is_wanted(const struct wanted *wanted, const struct image *image)
{
	if (wanted->debug && !image_id_is_build_id(wanted->id))
		return wanted->has_crc && has_crc(image, wanted->crc);
	return strcmp(image->id, wanted->id) == 0;
}

static bool is_useful(const struct wanted *wanted, const struct image *image)
{
	if (wanted->debug)
		return image_find_section(image, ".symtab", NULL) || image_has_dwarf(image) ||
		       image_find_section(image, ".debug_str", NULL);
	return image_find_section(image, ".text", NULL) != NULL;
}

PRINTF_LIKE(2) static struct image *try_path(struct wanted *wanted, const char *format, ...)
{
	char path[PATH_MAX];
	FORMAT_ARGUMENTS(path, format);
	struct image *image = NULL;
	SCOPED(file_close) int fd = zip_open_path(path);
	if (fd < 0)
		return NULL;
	bool right = image_open(fd, &image) == 0 && is_wanted(wanted, image);
	if (right && is_useful(wanted, image))
		return image;
	if (!wanted->wrong[0] &&
	    (!right || (wanted->debug && !image_find_section(image, ".text", NULL))))
		text_copy(wanted->wrong, sizeof(wanted->wrong), path);
	image_close(image);
	return NULL;
}

/*
 * The files that share a build id form a linked list inside `indexed_paths`. Each entry holds the
 * position of the previous entry plus one, and then the path.
 */
static void index_file(struct finder *finder, const char *path)
{
	char id[IMAGE_ID_BYTES];
	struct map_slot *slot =
		image_read_build_id(path, id) ? map_insert(&finder->by_id, hash_text(0, id)) : NULL;
	size_t at = finder->indexed_paths.size;
	if (!slot)
		return;
	buffer_add(&finder->indexed_paths, &slot->number, sizeof(slot->number));
	buffer_add(&finder->indexed_paths, path, strlen(path) + 1);
	if (!finder->indexed_paths.failed)
		slot->number = at + 1;
}

static void index_folder(struct finder *finder, char *folder)
{
	FTS *walk = fts_open((char *[]){ folder, NULL }, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR,
			     NULL);
	for (const FTSENT *entry; walk && (entry = fts_read(walk));)
		if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL)
			index_file(finder, entry->fts_path);
		else if (!entry->fts_level && entry->fts_errno)
			finder_note(finder,
				    "The symbol folder %s cannot be read (%s); check its path.",
				    folder, strerror(entry->fts_errno));
	if (walk)
		fts_close(walk);
}

static struct image *try_symdirs(struct wanted *wanted, const char *name)
{
	struct finder *finder = wanted->finder;
	struct image *image = NULL;
	char folder[PATH_MAX];
	for (const char *list = finder->paths.symdirs;
	     text_split(&list, ":", folder, sizeof(folder));) {
		if (!finder->indexed)
			index_folder(finder, folder);
		image = image ? image : try_path(wanted, "%s/%s", folder, name);
	}
	finder->indexed = true;
	for (uint64_t next = map_number(&finder->by_id, hash_text(0, wanted->id));
	     next && !image;) {
		const char *entry = finder->indexed_paths.data + next - 1;
		memcpy(&next, entry, sizeof(next));
		image = try_path(wanted, "%s", entry + sizeof(next));
	}
	return image;
}

/* If nothing was found, tells the user about a file that looked right and was not. */
static struct image *conclude(const struct wanted *wanted, struct image *image)
{
	if (!image && wanted->wrong[0])
		finder_note(wanted->finder,
			    "%s is damaged, or of another build than the %s that ran, so it is not "
			    "used; give --symdir a folder with the right one.",
			    wanted->wrong, text_base_name(wanted->path));
	return image;
}

struct image *finder_open_module(struct finder *finder, int32_t pid, const char *path,
				 const char *id)
{
	struct wanted wanted = { finder, path, id, .debug = false };
	struct image *image =
		*finder->paths.symfs ? try_path(&wanted, "%s/%s", finder->paths.symfs, path) : NULL;
	if (!image)
		image = try_symdirs(&wanted, text_base_name(path));
	/* This machine often has another build at the same path, so that gets no note. */
	struct wanted here = { finder, path, id, .debug = false };
	if (!image)
		image = try_path(&here, "%s", path);
	if (!image && pid)
		image = try_path(&here, "/proc/%d/root%s", pid, path);
	return conclude(&wanted, image);
}

/* Tries the places that GDB searches for a debug file. `link` is the name in .gnu_debuglink. */
static struct image *try_under(struct wanted *wanted, const char *root, const char *link)
{
	const char *id = wanted->id;
	int folder_length = (int)(text_base_name(wanted->path) - wanted->path);
	struct image *image = image_id_is_build_id(id)
				      ? try_path(wanted, "%s" DEBUG_ROOT "/.build-id/%.2s/%s.debug",
						 root, id, id + 2)
				      : NULL;
	/* What comes before and after the module's folder. */
	static const char *const places[][2] = { { "", "" },
						 { "", ".debug/" },
						 { DEBUG_ROOT, "" } };
	for (size_t i = 0; !image && link && i < COUNT_OF(places); i++)
		image = try_path(wanted, "%s%s%.*s%s%s", root, places[i][0], folder_length,
				 wanted->path, places[i][1], link);
	return image;
}

static struct image *download(struct finder *finder, const char *path, const char *id)
{
	struct wanted wanted = { finder, path, id, .debug = true };
	const char *file = finder->fetcher && image_id_is_build_id(id)
				   ? fetcher_get(finder->fetcher, id)
				   : NULL;
	struct image *image = file ? try_path(&wanted, "%s", file) : NULL;
	if (wanted.wrong[0])
		finder_note(finder,
			    "The debuginfod server's file for %s is damaged or of another build, "
			    "and is not used.",
			    path);
	return image;
}

struct image *finder_open_debug(struct finder *finder, int32_t pid, const char *path,
				const char *id, const struct image *image)
{
	struct wanted wanted = { finder, path, id, .debug = true };
	const char *link = image ? dwelf_elf_gnu_debuglink(image->elf, &wanted.crc) : NULL;
	link = link && !strchr(link, '/') ? link : NULL;
	wanted.has_crc = link != NULL;
	const char *symfs = finder->paths.symfs;
	struct image *debug = *symfs ? try_under(&wanted, symfs, link) : NULL;
	if (!debug && *symfs && image_id_is_build_id(id))
		debug = try_path(&wanted, "%s/%s", symfs, path);
	if (!debug)
		debug = try_symdirs(&wanted, link                       ? link
					     : image_id_is_build_id(id) ? text_base_name(path)
									: "");
	if (!debug)
		debug = try_under(&wanted, "", link);
	char root[32];
	snprintf(root, sizeof(root), "/proc/%d/root", pid);
	if (!debug && pid)
		debug = try_under(&wanted, root, link);
	return conclude(&wanted, debug) ? debug : download(finder, path, id);
}

struct image *finder_open_shared(struct finder *finder, int32_t pid, const char *path,
				 const char *id)
{
	struct wanted wanted = { finder, path, id, .debug = true };
	struct image *shared = try_path(&wanted, "%s", path);
	if (!shared && pid)
		shared = try_path(&wanted, "/proc/%d/root%s", pid, path);
	return shared ? shared : finder_open_debug(finder, pid, path, id, NULL);
}

static int read_source(const char *folder, const char *path, struct buffer *out)
{
	char whole[PATH_MAX];
	struct stat file;
	snprintf(whole, sizeof(whole), "%s%s%s", folder, *folder ? "/" : "", path);
	SCOPED(file_close) int fd = file_open_regular(whole, &file);
	int err = fd >= 0 && file.st_size ? file_read_rest(fd, LARGEST_SOURCE_BYTES, out)
		  : fd == -EACCES         ? fd
					  : -ENOENT;
	if (err)
		buffer_free(out);
	return err;
}

/* Under a symbol folder, "/a/b/c.c" is looked for as "a/b/c.c", then as "b/c.c", then as "c.c". */
bool finder_read_source(const struct finder *finder, const char *path, struct buffer *out)
{
	char folder[PATH_MAX];
	int err = *finder->paths.symfs ? read_source(finder->paths.symfs, path, out) : -ENOENT;
	for (const char *list = finder->paths.symdirs;
	     err == -ENOENT && text_split(&list, ":", folder, sizeof(folder));)
		for (const char *end = path; err == -ENOENT && end; end = strchr(end + 1, '/'))
			err = read_source(folder, end, out);
	return (err == -ENOENT ? read_source("", path, out) : err) == 0;
}

void finder_free(struct finder *finder)
{
	map_free(&finder->by_id);
	buffer_free(&finder->indexed_paths);
	buffer_free(&finder->notes);
}
