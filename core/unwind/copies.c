/* Keeps the copies, chooses the files that they may come from, and limits the cost of looking. */
#include "unwind/copies.h"

#include "base/procfs.h"
#include "base/system.h"
#include "base/text.h"
#include "binary/copies/landmarks.h"
#include "binary/process_memory.h"

#define MOST_COPIES 256
#define MOST_FILES 1024
#define CHECKED_BYTES KIB
#define SHORTEST_FUNCTION_BYTES 12
#define LONG_MATCH_BYTES 256
#define CERTAIN_MATCH_BYTES (4 * KIB)
#define SEARCH_BLOCK_BYTES 32
#define MOST_SEARCHED_BYTES (64 * MIB)
/* Searches may take 1% of the time, and those in vain a tenth of that. Some time is saved up. */
#define WAIT_PER_SUCCESS 100
#define WAIT_PER_FAILURE 1000
#define SAVED_NS (10 * SECOND)

struct copy {
	struct mapping mapping;
	uint64_t hash; /* of its first bytes */
};

struct file {
	struct module *module;
	uint64_t code_bytes; /* as far as is known without opening it */
};

struct copies {
	struct modules *modules;
	VEC(struct copy) found;
	int64_t checked_ns;
	/* A copy has changed at some time before this, so the earlier stacks may be of other code.
	 */
	int64_t unsure_ns;

	GROUPS(struct file) files;
	struct landmarks landmarks;
	bool is_listed; /* no file has been mapped since the files were listed */

	/* The blocks of addresses where nothing was found. They are tried again ever more rarely.
	 */
	struct map failed;
	int64_t born_ns, retry_ns, next_search_ns;
};

struct copies *copies_new(struct modules *modules)
{
	return NEW(struct copies, modules, .born_ns = clock_now_ns());
}

void copies_free(struct copies *copies)
{
	if (!copies)
		return;
	VEC_FREE(&copies->found);
	GROUPS_FREE(&copies->files);
	landmarks_free(&copies->landmarks);
	map_free(&copies->failed);
	free(copies);
}

void copies_mark_used(const struct copies *copies)
{
	VEC_EACH(file, &copies->files)
		module_mark_used(file->module);
}

void copies_note_new_file(struct copies *copies)
{
	copies->is_listed = false;
}

static void add_file(struct copies *copies, const struct mapped *mapped, uint64_t offset,
		     uint64_t code_bytes)
{
	struct module *module = copies->files.count < MOST_FILES && mapped->inode
					? modules_find(copies->modules, mapped, &offset)
					: NULL;
	if (!module || module_info(module)->kind != MODULE_FILE)
		return;
	module_mark_used(module);
	struct file *file = GROUP_FOR(&copies->files, module_info(module)->id,
				      (struct file){ .module = module });
	if (!file || code_bytes <= file->code_bytes)
		return;
	if (file->code_bytes < LANDMARK_DISTANCE_BYTES && code_bytes >= LANDMARK_DISTANCE_BYTES &&
	    module_open(module))
		landmarks_add(&copies->landmarks, module_open(module));
	file->code_bytes = code_bytes;
}

/* libhugetlbfs replaces every mapping of the program. */
static void add_program(struct copies *copies, int32_t pid)
{
	const char *link = FORMAT_PATH("/proc/%d/exe", pid);
	char path[PATH_MAX] = "";
	struct stat file;
	if (readlink(link, path, sizeof(path) - 1) < 0 || stat(link, &file) != 0)
		return;
	VEC_EACH(known, &copies->files)
		if (text_starts_with(path, module_info(known->module)->path))
			return;
	add_file(copies, &(struct mapped){ path, file.st_dev, file.st_ino, .pid = pid }, 0,
		 LANDMARK_DISTANCE_BYTES);
}

/* If all the code of a file was replaced in its place, the file's data still lie next to that. */
static void list_files(struct copies *copies, int32_t pid)
{
	SCOPED(buffer_free) struct buffer text = { 0 };
	struct mapped lines[2] = { 0 };
	uint64_t offsets[2] = { 0 };
	bool is_code[2] = { false };
	copies->is_listed = true;
	procfs_read(pid, "maps", &text);
	char *rest = text.data;
	for (int i = 0; rest; i = !i) {
		lines[i].pid = pid;
		if (!mapped_parse_line(strsep(&rest, "\n"), &lines[i], &offsets[i], &is_code[i]))
			break;
		if (is_code[i])
			add_file(copies, &lines[i], offsets[i], lines[i].end - lines[i].start);
		int code = is_code[i] ? i : !i;
		if (is_code[0] != is_code[1] && lines[!i].end == lines[i].start &&
		    (!lines[code].inode || strstr(lines[code].path, DELETED_SUFFIX)))
			add_file(copies, &lines[!code], offsets[!code], LANDMARK_DISTANCE_BYTES);
	}
	add_program(copies, pid);
}

/* Gives 0 if the memory cannot be read, as when the process has ended. */
static uint64_t hash_start(int32_t pid, const struct mapping *mapping)
{
	char bytes[CHECKED_BYTES];
	size_t size_bytes = MIN(mapping->end - mapping->start, sizeof(bytes));
	return process_read(pid, mapping->start, bytes, size_bytes) == size_bytes
		       ? hash_bytes(1, bytes, size_bytes)
		       : 0;
}

static struct module *module_of(const struct copies *copies, struct match match)
{
	VEC_EACH(file, &copies->files)
		if (match.image && module_image(file->module) == match.image)
			return file->module;
	return NULL;
}

static const struct mapping *keep(struct copies *copies, int32_t pid, struct match match)
{
	struct copy copy = { .mapping = { match.start, match.end, match.offset,
					  module_of(copies, match) } };
	if (!copy.mapping.module)
		return NULL;
	copy.hash = hash_start(pid, &copy.mapping);
	return VEC_PUSH(&copies->found, copy) ? &VEC_LAST(&copies->found)->mapping : NULL;
}

/* Whether to look in a block. If so, the list of files is brought up to date. */
static bool starts_to_look(struct copies *copies, int32_t pid, uint64_t block, int64_t now_ns)
{
	if (now_ns > copies->retry_ns) {
		map_free(&copies->failed);
		copies->retry_ns = now_ns + SECOND + 2 * MAX(now_ns - copies->born_ns, 0);
	}
	if (map_find(&copies->failed, block) || now_ns < copies->unsure_ns ||
	    copies->found.count == MOST_COPIES)
		return false;
	if (!copies->is_listed)
		list_files(copies, pid);
	return true;
}

const struct mapping *copies_find(struct copies *copies, struct region region, int64_t now_ns)
{
	VEC_EACH(copy, &copies->found)
		if (region.address >= copy->mapping.start && region.address < copy->mapping.end)
			return &copy->mapping;
	/* The regions that share a block may be quite different. */
	uint64_t block = hash_number(region.start, region.address / LANDMARK_DISTANCE_BYTES) >> 1;
	if (!starts_to_look(copies, region.pid, block, now_ns))
		return NULL;
	const struct mapping *copy =
		keep(copies, region.pid, landmarks_find(&copies->landmarks, region));
	if (!copy)
		map_insert(&copies->failed, block);
	return copy;
}

/* Gives the bounds of the function that holds an address of a match, as another match. */
static struct match function_at(struct module *module, struct match match, uint64_t address)
{
	uint64_t linked;
	if (!image_address_of(match.image, match.offset + (address - match.start), &linked))
		return (struct match){ 0 };
	struct fde fde = eh_frame_find(&match.image->eh_frame, linked);
	const struct symbol *symbol = fde.entry ? NULL : module_find_function(module, linked);
	if (!fde.entry && !symbol)
		return (struct match){ 0 };
	uint64_t start = address - (linked - (symbol ? symbol->start : fde.start));
	return (struct match){ match.image, start,
			       address + ((symbol ? symbol->end : fde.end) - linked),
			       match.offset + (start - match.start) };
}

static bool covers(struct match outer, struct match inner)
{
	return outer.start <= inner.start && outer.end >= inner.end;
}

/*
 * A few bytes can be equal by chance. So a match counts if it is much longer than any other, or if
 * it is the only one that covers its whole function.
 */
static struct match judge(const struct copies *copies, struct region region, struct search search)
{
	struct module *module = module_of(copies, search.best);
	struct match function =
		module ? function_at(module, search.best, region.address) : (struct match){ 0 };
	uint64_t lead_bytes = match_bytes(search.best) - match_bytes(search.second);
	if (lead_bytes >= (function.image ? LONG_MATCH_BYTES : CERTAIN_MATCH_BYTES))
		return match_extend(region, search.best);
	bool is_whole = match_bytes(function) >= SHORTEST_FUNCTION_BYTES &&
			covers(search.best, function) && !covers(search.second, function);
	return is_whole ? function : (struct match){ 0 };
}

static uint64_t code_bytes_of(const struct image *image)
{
	uint64_t sum = 0;
	VEC_EACH(segment, &image->segments)
		sum += segment->executable ? MIN(segment->file_bytes, MOST_SEARCHED_BYTES + 1) : 0;
	return sum;
}

static struct match search_files(const struct copies *copies, struct region region)
{
	struct search search = { 0 };
	uint64_t left_bytes = MOST_SEARCHED_BYTES;
	VEC_EACH(file, &copies->files) {
		const struct image *image = module_open(file->module);
		if (!image || code_bytes_of(image) > left_bytes)
			continue;
		left_bytes -= code_bytes_of(image);
		if (!match_search(region, image, &search))
			return (struct match){ 0 };
	}
	return judge(copies, region, search);
}

const struct mapping *copies_search(struct copies *copies, struct region region, int64_t now_ns)
{
	uint64_t block = region.address / SEARCH_BLOCK_BYTES;
	if (now_ns < copies->next_search_ns || !starts_to_look(copies, region.pid, block, now_ns))
		return NULL;
	int64_t before_ns = clock_thread_cpu_ns();
	const struct mapping *copy = keep(copies, region.pid, search_files(copies, region));
	copies->next_search_ns =
		MAX(copies->next_search_ns, now_ns - SAVED_NS) +
		(clock_thread_cpu_ns() - before_ns) * (copy ? WAIT_PER_SUCCESS : WAIT_PER_FAILURE);
	if (!copy)
		map_insert(&copies->failed, block);
	return copy;
}

/* Samples are handled in batches, a moment after they were taken, so one check serves a batch. */
bool copies_take_changed(struct copies *copies, int32_t pid, int64_t now_ns, struct mapping *copy)
{
	if (now_ns <= copies->checked_ns || !copies->found.count)
		return false;
	int64_t start_ns = clock_now_ns();
	VEC_EACH(known, &copies->found) {
		uint64_t hash = hash_start(pid, &known->mapping);
		if (hash && hash != known->hash) {
			*copy = known->mapping;
			VEC_REMOVE(&copies->found, (size_t)(known - copies->found.items), 1);
			copies->unsure_ns = clock_now_ns();
			map_free(&copies->failed);
			return true;
		}
	}
	copies->checked_ns = start_ns;
	return false;
}
