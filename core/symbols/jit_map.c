/* Parses a perf map, and keeps only the newest name for each range of addresses. */
#include "symbols/jit_map.h"

#include "base/system.h"
#include "base/text.h"

#define LARGEST_FILE_BYTES (512 * MIB)
#define LONGEST_FUNCTION_BYTES (256 * MIB)
#define LONGEST_LINE_BYTES 16384

const char *jit_map_find(const struct jit_map *map, uint64_t address)
{
	const struct jit_entry *items = map->entries.items;
	size_t count = BISECT(i, map->entries.count, items[i].start <= address);
	return count && address < items[count - 1].end ? map->names.data + items[count - 1].name
						       : NULL;
}

static void add_entry(struct jit_map *map, uint64_t start, uint64_t end, const char *name)
{
	struct jit_entry entry = { start, end, map->names.size };
	buffer_add(&map->names, name, strlen(name) + 1);
	map->names.failed = map->names.failed || !VEC_PUSH(&map->entries, entry);
}

static int by_start(const void *a, const void *b)
{
	return ORDER(((const struct jit_entry *)a)->start, ((const struct jit_entry *)b)->start);
}

/* The heap has the newest entry on top, which is the one whose name was stored last. */
static void heap_add(struct jit_entry *heap, size_t count, struct jit_entry entry)
{
	for (; count && heap[(count - 1) / 2].name < entry.name; count = (count - 1) / 2)
		heap[count] = heap[(count - 1) / 2];
	heap[count] = entry;
}

/* `count` is the size of the heap before the top is removed. */
static void heap_drop_top(struct jit_entry *heap, size_t count)
{
	size_t at = 0;
	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && heap[child + 1].name > heap[child].name;
		heap[at] = heap[child];
	}
	heap_add(heap, at, heap[count - 1]);
}

/*
 * Drops each entry that newer code overlaps, even partly, and returns whether there was any. An
 * entry is kept if it is the newest one that covers its own start, and is dropped again if a newer
 * one starts inside it. `open` is a heap of the entries that may still cover the current start.
 */
static bool drop_replaced(struct jit_map *map)
{
	size_t count = map->entries.count;
	struct jit_entry *items = map->entries.items;
	SCOPED_FREE struct jit_entry *open = array_new(count, sizeof(*open));
	size_t open_count = 0;
	size_t kept = 0;
	VEC_SORT(&map->entries, by_start);
	for (size_t i = 0; open && i < count; i++) {
		struct jit_entry entry = items[i];
		while (open_count && open[0].end <= entry.start)
			heap_drop_top(open, open_count--);
		heap_add(open, open_count++, entry);
		if (open[0].name != entry.name)
			continue;
		kept -= kept && items[kept - 1].end > entry.start;
		items[kept++] = entry;
	}
	map->entries.count = kept;
	return kept < count;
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
		    start + size_bytes >= start && *at) {
			if (size_bytes)
				add_entry(map, start, start + size_bytes, at);
		} else {
			malformed |= line[0] && !is_rest;
		}
		map->parsed_bytes = overlong ? map->parsed_bytes : ftello(file);
	}
	if (drop_replaced(map))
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

bool jit_map_refresh(struct jit_map *map, struct module *module, struct finder *finder)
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
		map->entries.count = 0;
		buffer_truncate(&map->names, 0);
		module_note_replaced_code(module);
	}
	fseeko(file, map->parsed_bytes, SEEK_SET);
	parse(map, module, file, finder);
	map->end_hash = hash_tail(fd, map->parsed_bytes);
	fclose(file);
	return true;
}

void jit_map_free(struct jit_map *map)
{
	VEC_FREE(&map->entries);
	buffer_free(&map->names);
}
