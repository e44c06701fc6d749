/* Parses a perf map, and keeps only the newest name for each range of addresses. */
#include "symbols/jit_map.h"

#include <search.h>

#include "base/system.h"
#include "base/text.h"

#define LARGEST_FILE_BYTES (512 * MIB)
#define LONGEST_FUNCTION_BYTES (256 * MIB)
#define LONGEST_LINE_BYTES 16384

struct jit_entry {
	uint64_t start, end;
	char name[];
};

/* Entries that overlap count as equal. */
static int by_address(const void *left, const void *right)
{
	const struct jit_entry *a = left;
	const struct jit_entry *b = right;
	return a->end <= b->start ? -1 : a->start >= b->end;
}

const char *jit_map_find(const struct jit_map *map, uint64_t offset)
{
	uint64_t address = offset;
	const char *name = map->dump ? jitdump_name(map->dump, offset, &address) : NULL;
	if (name)
		return name;
	struct jit_entry **found =
		tfind(&(struct jit_entry){ address, address + 1 }, &map->entries, by_address);
	return found ? (*found)->name : NULL;
}

/*
 * Drops every older entry that the new code overlaps, even partly. Returns whether there was any.
 */
static bool add_entry(struct jit_map *map, uint64_t start, uint64_t end, const char *name)
{
	struct jit_entry *entry = malloc(sizeof(*entry) + strlen(name) + 1);
	if (!entry)
		return false;
	*entry = (struct jit_entry){ start, end };
	memcpy(entry->name, name, strlen(name) + 1);
	bool replaces = false;
	struct jit_entry **found;
	while ((found = tsearch(entry, &map->entries, by_address)) && *found != entry) {
		SCOPED_FREE struct jit_entry *old = *found;
		tdelete(old, &map->entries, by_address);
		replaces = true;
	}
	if (!found)
		free(entry);
	return replaces;
}

static bool take_hexadecimal(char **at, uint64_t *number)
{
	char *start = *at;
	*number = strtoull(start, at, 16);
	bool good = isxdigit((unsigned char)*start) && **at == ' ';
	*at += strspn(*at, " ");
	return good;
}

/*
 * Each line has the form "START SIZE name". A last line without a newline is still being written,
 * and is left for the next time.
 */
static void parse(struct jit_map *map, struct module *module, FILE *file, struct finder *finder)
{
	char line[LONGEST_LINE_BYTES];
	bool malformed = false;
	bool replaces = false;
	for (bool overlong = false;
	     fgets_unlocked(line, sizeof(line), file) && !feof_unlocked(file);) {
		char *at = line;
		uint64_t start;
		uint64_t size_bytes;
		bool is_rest = overlong;
		overlong = !strchr(line, '\n');
		line[strcspn(line, "\r\n")] = '\0';
		if (!is_rest && take_hexadecimal(&at, &start) &&
		    take_hexadecimal(&at, &size_bytes) && size_bytes < LONGEST_FUNCTION_BYTES &&
		    start + size_bytes >= start && *at)
			replaces |= size_bytes && add_entry(map, start, start + size_bytes, at);
		else
			malformed |= line[0] && !is_rest;
		map->parsed_bytes = overlong ? map->parsed_bytes : ftello(file);
	}
	if (replaces)
		module_note_replaced_code(module);
	if (malformed)
		finder_note(finder,
			    "/tmp/perf-%d.map has lines that are not 'START SIZE name' in "
			    "hexadecimal; those lines are not used.",
			    module_info(module)->jit.inner_pid);
}

static uint64_t hash_tail(int fd, off_t size_bytes)
{
	char bytes[256];
	ssize_t got = pread(fd, bytes, (size_t)MIN(size_bytes, (off_t)sizeof(bytes)),
			    MAX(size_bytes - (off_t)sizeof(bytes), 0));
	return hash_bytes(0, bytes, (size_t)MAX(got, 0));
}

static bool refresh_perf_map(struct jit_map *map, struct module *module, struct finder *finder)
{
	const struct jit_source *jit = &module_info(module)->jit;
	const char *path = FORMAT_PATH("/proc/self/fd/%d/perf-%d.map", jit->tmp_fd, jit->inner_pid);
	struct stat now;
	if (stat(path, &now) != 0 ||
	    (now.st_size == map->file.st_size &&
	     memcmp(&now.st_mtim, &map->file.st_mtim, sizeof(now.st_mtim)) == 0))
		return false;
	map->file = now;
	/* Anyone can write to /tmp, and pids are reused, so the owner and the age are checked. */
	if ((now.st_uid && now.st_uid != jit->owner) || now.st_mtime < jit->born) {
		finder_note(
			finder,
			"/tmp/perf-%d.map is older than that process or is another user's file, "
			"so it is not used; remove it.",
			jit->inner_pid);
		return false;
	}
	int fd = file_open_regular(path, &now);
	FILE *file = fd >= 0 && (size_t)now.st_size <= LARGEST_FILE_BYTES ? fdopen(fd, "r") : NULL;
	if (!file) {
		if (fd >= 0)
			finder_note(finder,
				    "/tmp/perf-%d.map is over 512M, so it is not read; have the "
				    "JIT list fewer functions.",
				    jit->inner_pid);
		file_close(&fd);
		return false;
	}
	if (map->parsed_bytes && hash_tail(fd, map->parsed_bytes) != map->end_hash) {
		map->parsed_bytes = 0;
		jit_map_free(map);
		module_note_replaced_code(module);
	}
	fseeko(file, map->parsed_bytes, SEEK_SET);
	parse(map, module, file, finder);
	map->end_hash = hash_tail(fd, map->parsed_bytes);
	fclose(file);
	return true;
}

bool jit_map_refresh(struct jit_map *map, struct module *module, struct finder *finder)
{
	unsigned before = map->late_names;
	map->dump = module_info(module)->jitdump;
	map->late_names = jitdump_report(map->dump, finder);
	return refresh_perf_map(map, module, finder) || map->late_names != before;
}

void jit_map_free(struct jit_map *map)
{
	tdestroy(map->entries, free);
	map->entries = NULL;
}
