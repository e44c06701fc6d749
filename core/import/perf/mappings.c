/* Turns a perf.data's mappings into modules, and finds names for its kernel. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "base/system.h"
#include "base/text.h"
#include "import/perf/replay.h"

#define KERNEL_PATH "[kernel.kallsyms]"
#define MAP_HAS_BUILD_ID (1U << 14)
#define PROTECTION_OF_JIT 0x4000 /* Simpleperf's mark on ART's generated code */
#define LARGEST_KALLSYMS_BYTES (256 * MIB)

struct map_record {
	int32_t pid, tid;
	struct mapping mapping;
	uint64_t device, inode;
	char id[IMAGE_ID_BYTES];
	uint32_t protection;
	const char *path;
};

static bool decode(const struct perf_event_header *header, struct map_record *record)
{
	struct bytes body = record_body(header);
	*record = (struct map_record){ .pid = (int32_t)bytes_number(&body, 4) };
	record->tid = (int32_t)bytes_number(&body, 4);
	record->mapping.start = bytes_number(&body, 8);
	record->mapping.end = record->mapping.start + bytes_number(&body, 8);
	record->mapping.offset = bytes_number(&body, 8);
	if (header->type == PERF_RECORD_MMAP2) {
		struct bytes identity = bytes_take(&body, 24);
		if (header->misc & MAP_HAS_BUILD_ID) {
			uint8_t length = (uint8_t)bytes_number(&identity, 4);
			features_spell_id(bytes_take(&identity, length), record->id);
		} else {
			record->device = bytes_number(&identity, 8);
			record->inode = bytes_number(&identity, 8);
		}
		record->protection = (uint32_t)bytes_number(&body, 8);
	}
	record->path = bytes_text(&body);
	return !body.overrun;
}

static bool starts_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

static bool is_anonymous(const char *path)
{
	return (path[0] != '/' && strcmp(path, "[vdso]") != 0) || starts_with(path, "//anon") ||
	       starts_with(path, "/dev/zero") || starts_with(path, "/dev/ashmem") ||
	       starts_with(path, "/anon_hugepage") || starts_with(path, "/memfd:");
}

/* A map in /tmp is believed only on the recording's machine, and if it is of this boot. */
static struct module *add_jit(struct replay *replay, int32_t pid)
{
	struct module *module = modules_add(&replay->stacks->modules, MODULE_JIT, "[jit]");
	const char *symfs = replay->finder.paths.symfs;
	char path[PATH_MAX];
	struct timespec up;
	if (!module)
		return NULL;
	clock_gettime(CLOCK_BOOTTIME, &up);
	module->jit.inner_pid = pid;
	module->jit.owner = geteuid();
	module->jit.born = *symfs ? 0 : time(NULL) - up.tv_sec;
	snprintf(module->jit.description, sizeof(module->jit.description), "other %d", pid);
	snprintf(path, sizeof(path), "%s/tmp", symfs);
	if (*symfs || (replay->is_from_here && replay->file.status.st_mtime >= module->jit.born))
		module->fd = open(path, O_PATH | O_CLOEXEC);
	return module;
}

static bool is_generated(const struct map_record *record, const struct listed_file *listed)
{
	return record->protection & PROTECTION_OF_JIT || listed->kind == LISTED_SYMBOL_MAP;
}

static struct module *add_with_symbols(struct replay *replay, const struct map_record *record,
				       const struct listed_file *listed)
{
	bool generated = is_generated(record, listed);
	struct module *module = modules_add(&replay->stacks->modules, MODULE_FILE,
					    generated ? "[jit]" : record->path);
	if (!module)
		return NULL;
	module->opened = true;
	module->recorded.symbols = &listed->symbols;
	if (generated || listed->kind != LISTED_ELF)
		return module;
	module->recorded.bias = listed->lowest - (listed->has_offset ? listed->lowest_offset : 0);
	if (listed->has_offset)
		text_copy(module->recorded.id, sizeof(module->recorded.id), listed->id);
	return module;
}

static struct module *add_file(struct replay *replay, const struct map_record *record)
{
	struct module *module =
		modules_add(&replay->stacks->modules,
			    *record->path == '/' ? MODULE_FILE : MODULE_VDSO, record->path);
	if (!module)
		return NULL;
	char *deleted = strstr(module->path, " (deleted)");
	if (deleted)
		*deleted = '\0';
	module->recorded =
		(struct recorded){ .finder = &replay->finder,
				   .is_from_here = replay->is_from_here,
				   .inode = record->inode,
				   .written = deleted ? 0 : replay->file.status.st_mtime,
				   .mapped_bytes = record->mapping.end - record->mapping.start,
				   .mapped_end = record->mapping.end };
	text_copy(module->recorded.id, sizeof(module->recorded.id), record->id);
	return module;
}

/* A file that is cut does not name its machine, but one of its programs may still be here. */
static void look_for_home(struct replay *replay, const struct map_record *record)
{
	struct stat file;
	if (!replay->is_from_here && !replay->file.host.size && record->inode)
		replay->is_from_here = stat(record->path, &file) == 0 &&
				       file.st_ino == record->inode &&
				       file.st_ctime <= replay->file.status.st_mtime;
}

static struct module *module_for(struct replay *replay, struct map_record *record,
				 const struct process *process)
{
	const struct listed_file *listed =
		map_pointer(&replay->file.listed, hash_text(0, record->path));
	bool has_symbols = listed && listed->has_symbols;
	bool is_jit = !has_symbols && is_anonymous(record->path);
	if (is_jit || (has_symbols && is_generated(record, listed)))
		record->mapping.offset = record->mapping.start;
	else if (has_symbols && listed->kind == LISTED_ELF && !listed->has_offset)
		record->mapping.offset = 0;
	if (listed && !*record->id)
		text_copy(record->id, sizeof(record->id), listed->id);

	uint64_t key = is_jit ? process->id
			      : hash_text(hash_text(record->inode, record->path), record->id);
	struct map_slot *slot = map_insert(&replay->modules, key);
	if (slot && !slot->pointer) {
		look_for_home(replay, record);
		slot->pointer = is_jit        ? add_jit(replay, process->pid)
				: has_symbols ? add_with_symbols(replay, record, listed)
					      : add_file(replay, record);
	}
	return slot ? slot->pointer : NULL;
}

static void map_kernel(struct replay *replay, const struct map_record *record)
{
	if (!starts_with(record->path, KERNEL_PATH))
		return;
	text_copy(replay->kernel_mark, sizeof(replay->kernel_mark),
		  record->path + strlen(KERNEL_PATH));
	replay->kernel_mark_address = record->mapping.offset;
	struct listed_file *listed = perf_file_list(&replay->file, KERNEL_PATH);
	if (listed && *record->id)
		text_copy(listed->id, sizeof(listed->id), record->id);
}

void code_map(struct replay *replay, const struct perf_event_header *header)
{
	struct map_record record;
	if (!decode(header, &record))
		return;
	if ((header->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL) {
		map_kernel(replay, &record);
		return;
	}
	/* Interpreted Java runs from data. */
	const struct thread *thread = tasks_thread(replay, record.pid, record.tid);
	if (!thread || (header->misc & PERF_RECORD_MISC_MMAP_DATA && !replay->file.is_simpleperf))
		return;
	record.mapping.module = module_for(replay, &record, thread->process);
	replay->file.failed |= !record.mapping.module;
	stacks_place(replay->stacks, thread->process->id, record.mapping);
}

static void read_own_kernel_id(char *id)
{
	struct buffer notes = { 0 };
	file_read(AT_FDCWD, "/sys/kernel/notes", MIB, &notes);
	for (struct bytes bytes = { buffer_text(&notes), notes.size, false }; bytes.left;) {
		uint64_t name_bytes = bytes_number(&bytes, 4);
		uint64_t size_bytes = bytes_number(&bytes, 4);
		uint64_t type = bytes_number(&bytes, 4);
		struct bytes name = bytes_take(&bytes, roundup(name_bytes, 4));
		struct bytes content = bytes_take(&bytes, roundup(size_bytes, 4));
		if (type == NT_GNU_BUILD_ID && strcmp(bytes_text(&name), "GNU") == 0)
			features_spell_id(bytes_take(&content, size_bytes), id);
	}
	buffer_free(&notes);
}

static uint64_t address_in(const char *kallsyms, const char *name)
{
	char ending[80];
	snprintf(ending, sizeof(ending), " %s\n", name);
	const char *at = strstr(kallsyms, ending);
	while (at && at > kallsyms && at[-1] != '\n')
		at--;
	return at ? strtoull(at, NULL, 16) : 0;
}

/* After a reboot the kernel has moved as a whole, and its modules are elsewhere. */
static bool load_kernel(struct replay *replay, const char *path, bool may_have_moved)
{
	struct buffer text = { 0 };
	file_read(AT_FDCWD, path, LARGEST_KALLSYMS_BYTES, &text);
	uint64_t address = address_in(buffer_text(&text), replay->kernel_mark);
	uint64_t bias = address - replay->kernel_mark_address;
	bool loaded =
		address && replay->kernel_mark_address && (may_have_moved || !bias) &&
		symbols_parse_kernel(&replay->file.kernel_symbols, text.data,
				     bias ? address_in(text.data, "_etext") : UINT64_MAX) == 0;
	replay->stacks->modules.kernel->recorded.bias = loaded ? bias : 0;
	buffer_free(&text);
	return loaded;
}

static bool load_cached_kernel(struct replay *replay, const char *id)
{
	char path[32];
	int fd = recorded_open_cached(id, "kallsyms");
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	bool loaded = fd >= 0 && load_kernel(replay, path, true);
	file_close(&fd);
	return loaded;
}

void code_find_kernel(struct replay *replay)
{
	struct perf_file *file = &replay->file;
	if (replay->knows_kernel)
		return;
	replay->knows_kernel = true;
	replay->stacks->modules.kernel->recorded.symbols = &file->kernel_symbols;
	const struct listed_file *listed = perf_file_list(file, KERNEL_PATH);
	if (file->kernel_symbols.list.count || !listed)
		return;
	char ours[IMAGE_ID_BYTES] = "";
	struct utsname system;
	uname(&system);
	read_own_kernel_id(ours);
	bool is_ours = *listed->id ? strcmp(listed->id, ours) == 0
				   : replay->is_from_here &&
					     (!file->kernel.size ||
					      strcmp(file->kernel.data, system.release) == 0);
	if (!(is_ours && load_kernel(replay, "/proc/kallsyms", *listed->id)) &&
	    !load_cached_kernel(replay, listed->id))
		replay_note(replay, LANETOP_ROLE_SAMPLE, "Kernel functions have no names: %s.",
			    file->is_simpleperf ? "the phone hid them; record as root"
			    : is_ours           ? "/proc/kallsyms hides them; read the file as root"
				      : "this is another kernel; unpack what `perf archive` makes "
					"into ~/.debug");
}
