/* Tries the places where a module's files may be, in order, and checks each file that it finds. */
#include "binary/finder.h"

#include <elfutils/libdwelf.h>
#include <fts.h>
#include <zlib.h>

#include "base/system.h"
#include "base/text.h"
#include "binary/zip.h"

#define LARGEST_SOURCE_BYTES (32 * MIB)

/* A file with only symbols or unwind tables is kept, in case there is none with everything. */
enum worth {
	WORTH_NOTHING,
	WORTH_SOMETHING,
	WORTH_EVERYTHING,
};

/* One search for a file. Once the best file is found, the try_ functions do nothing. */
struct search {
	struct finder *finder;
	const char *path, *id;
	bool debug;       /* the module's debug file is wanted, and not the module itself */
	const char *link; /* the debug file's name in .gnu_debuglink, or NULL */
	GElf_Word crc; /* the link's checksum, which identifies the file if there is no build id */
	struct image *found;
	enum worth worth;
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

static bool is_wanted(const struct search *search, const struct image *image)
{
	if (search->debug && !image_id_is_build_id(search->id))
		return search->link && has_crc(image, search->crc);
	return strcmp(image->id, search->id) == 0;
}

static enum worth worth_of(const struct search *search, const struct image *image)
{
	if (!search->debug)
		return image_find_section(image, ".text", NULL) ? WORTH_EVERYTHING : WORTH_NOTHING;
	if (image_has_dwarf(image) || image_find_debug_section(image, "str", NULL))
		return WORTH_EVERYTHING;
	return image_find_section(image, ".symtab", NULL) ||
			       image_find_debug_section(image, "frame", NULL)
		       ? WORTH_SOMETHING
		       : WORTH_NOTHING;
}

static bool is_done(const struct search *search)
{
	return search->worth == WORTH_EVERYTHING;
}

PRINTF_LIKE(2) static void try_path(struct search *search, const char *format, ...)
{
	char path[PATH_MAX];
	FORMAT_ARGUMENTS(path, format);
	struct image *image = NULL;
	SCOPED(file_close) int fd = is_done(search) ? -1 : zip_open_path(path);
	if (fd < 0)
		return;
	bool right = image_open(fd, &image) == 0 && is_wanted(search, image);
	enum worth worth = right ? worth_of(search, image) : WORTH_NOTHING;
	if (worth > search->worth) {
		image_close(search->found);
		search->found = image;
		search->worth = worth;
		return;
	}
	if (!search->wrong[0] &&
	    (!right || (search->debug && !image_find_section(image, ".text", NULL))))
		text_copy(search->wrong, sizeof(search->wrong), path);
	image_close(image);
}

/* Tries the recorded path, and then that path as the process sees it. */
static void try_own_path(struct search *search, int32_t pid)
{
	try_path(search, "%s", search->path);
	if (pid)
		try_path(search, "/proc/%d/root%s", pid, search->path);
}

/*
 * The files that share a key form a linked list inside `indexed_paths`. Each entry holds the
 * position of the previous entry plus one, and then the path.
 */
static void index_file(struct finder *finder, const char *path)
{
	char id[IMAGE_ID_BYTES] = "";
	if (!image_identify(path, id))
		return;
	struct map_slot *slot =
		map_insert(&finder->by_key, hash_text(0, *id ? id : text_base_name(path)));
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

void finder_index_symdirs(struct finder *finder)
{
	char folder[PATH_MAX];
	for (const char *list = finder->paths.symdirs;
	     !finder->indexed && text_split(&list, ":", folder, sizeof(folder));)
		index_folder(finder, folder);
	finder->indexed = true;
}

bool finder_offer_indexed(struct finder *finder, const char *key, finder_attempt *attempt,
			  void *user)
{
	finder_index_symdirs(finder);
	for (uint64_t next = map_number(&finder->by_key, hash_text(0, key)); next;) {
		const char *entry = finder->indexed_paths.data + next - 1;
		memcpy(&next, entry, sizeof(next));
		if (attempt(user, entry + sizeof(next)))
			return true;
	}
	return false;
}

static bool try_offered(void *user, const char *path)
{
	struct search *search = user;
	try_path(search, "%s", path);
	return is_done(search);
}

static void try_symdirs(struct search *search, const char *name)
{
	struct finder *finder = search->finder;
	char folder[PATH_MAX];
	if (is_done(search))
		return;
	finder_index_symdirs(finder);
	for (const char *list = finder->paths.symdirs;
	     text_split(&list, ":", folder, sizeof(folder));)
		try_path(search, "%s/%s", folder, name);
	if (!is_done(search))
		finder_offer_indexed(finder, image_id_is_build_id(search->id) ? search->id : name,
				     try_offered, search);
}

/* If nothing was found, tells the user about a file that looked right and was not. */
static struct image *conclude(const struct search *search)
{
	const char *name = text_base_name(search->path);
	if (search->found || !search->wrong[0])
		return search->found;
	if (search->debug || image_id_is_build_id(search->id))
		finder_note(search->finder,
			    "%s is damaged, or of another build than the %s that ran, so it is not "
			    "used; give --symdir a folder with the right one.",
			    search->wrong, name);
	else
		finder_note(search->finder,
			    "%s is not used: the %s that ran has no build id, so only a copy with "
			    "the same size and modification time is known to be right; copy it "
			    "with `cp -p`, or link it with -Wl,--build-id.",
			    search->wrong, name);
	return NULL;
}

struct image *finder_open_module(struct finder *finder, int32_t pid, const char *path,
				 const char *id)
{
	struct search search = { finder, path, id, .debug = false };
	if (*finder->paths.symfs)
		try_path(&search, "%s/%s", finder->paths.symfs, path);
	try_symdirs(&search, text_base_name(path));
	/* This machine often has another build at the same path, so that gets no note. */
	struct search here = { finder, path, id, .found = search.found, .worth = search.worth };
	try_own_path(&here, pid);
	return here.found ? here.found : conclude(&search);
}

/* Tries the places that GDB searches for a debug file. */
static void try_under(struct search *search, const char *root)
{
	const char *id = search->id;
	int folder_length = (int)(text_base_name(search->path) - search->path);
	const char *folder = FORMAT_PATH("%.*s", folder_length, search->path);
	if (image_id_is_build_id(id))
		try_path(search, "%s" DEBUG_ROOT "/.build-id/%.2s/%s.debug", root, id, id + 2);
	if (!search->link)
		return;
	try_path(search, "%s%s%s", root, folder, search->link);
	try_path(search, "%s%s.debug/%s", root, folder, search->link);
	try_path(search, "%s" DEBUG_ROOT "%s%s", root, folder, search->link);
}

static void download(struct search *search)
{
	struct fetcher *fetcher = search->finder->fetcher;
	const char *file = fetcher && !is_done(search) ? fetcher_get(fetcher, search->id) : NULL;
	search->wrong[0] = '\0';
	if (file)
		try_path(search, "%s", file);
	if (!search->found && search->wrong[0])
		finder_note(search->finder,
			    "The debuginfod server's file for %s is damaged or of another build, "
			    "and is not used.",
			    search->path);
}

struct image *finder_open_debug(struct finder *finder, int32_t pid, const char *path,
				const char *id, const struct image *image)
{
	struct search search = { finder, path, id, .debug = true };
	const char *link = image ? dwelf_elf_gnu_debuglink(image->elf, &search.crc) : NULL;
	search.link = link && !strchr(link, '/') ? link : NULL;
	const char *symfs = finder->paths.symfs;
	bool has_id = image_id_is_build_id(id);
	if (*symfs)
		try_under(&search, symfs);
	if (*symfs && has_id)
		try_path(&search, "%s/%s", symfs, path);
	try_symdirs(&search, search.link ? search.link : has_id ? text_base_name(path) : "");
	try_under(&search, "");
	if (pid)
		try_under(&search, FORMAT_PATH("/proc/%d/root", pid));
	conclude(&search);
	if (has_id)
		download(&search);
	return search.found;
}

struct image *finder_open_shared(struct finder *finder, int32_t pid, const char *path,
				 const char *id)
{
	struct search search = { finder, path, id, .debug = true };
	try_own_path(&search, pid);
	return search.found ? search.found : finder_open_debug(finder, pid, path, id, NULL);
}

static int read_source(const char *folder, const char *path, struct buffer *out)
{
	struct stat file;
	const char *whole = *folder ? FORMAT_PATH("%s/%s", folder, path) : path;
	SCOPED(file_close) int fd = file_open_regular(whole, &file);
	if (fd < 0 || !file.st_size)
		return fd == -EACCES ? fd : -ENOENT;
	int err = file_read_rest(fd, LARGEST_SOURCE_BYTES, out);
	if (err)
		buffer_free(out);
	return err;
}

/* Under a symbol folder, "/a/b/c.c" is looked for as "a/b/c.c", then as "b/c.c", then as "c.c". */
void finder_read_source(const struct finder *finder, const char *path, struct buffer *out)
{
	char folder[PATH_MAX];
	int err = *finder->paths.symfs ? read_source(finder->paths.symfs, path, out) : -ENOENT;
	for (const char *list = finder->paths.symdirs;
	     err == -ENOENT && text_split(&list, ":", folder, sizeof(folder));)
		for (const char *end = path; err == -ENOENT && end; end = strchr(end + 1, '/'))
			err = read_source(folder, end, out);
	if (err == -ENOENT)
		read_source("", path, out);
}

void finder_free(struct finder *finder)
{
	map_free(&finder->by_key);
	buffer_free(&finder->indexed_paths);
	buffer_free(&finder->notes);
}
