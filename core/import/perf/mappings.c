/* Decides, for each mapping, where the module's symbols and unwind tables come from. */
#include "import/perf/mappings.h"

#include <sys/utsname.h>
#include <time.h>

#include "base/system.h"
#include "base/text.h"

#define KERNEL_PATH "[kernel.kallsyms]"
#define PROTECTION_OF_JIT 0x4000 /* Simpleperf sets this bit on the code that ART has generated */
#define LARGEST_KALLSYMS_BYTES (256 * MIB)

struct mappings {
	struct importer *importer;
	struct perf_file *file;
	struct modules *modules;
	struct map known;  /* modules: by process for generated code, or by a hash of the file */
	bool is_from_here; /* the file was recorded on this machine */
	char kernel_symbol[64];         /* one of the kernel's symbols, */
	uint64_t kernel_symbol_address; /* and its address at the time of the recording */
};

struct mappings *mappings_new(struct importer *importer, struct perf_file *file)
{
	struct utsname system;
	uname(&system);
	return NEW(struct mappings, importer, file, stacks_modules(importer->stacks),
		   .is_from_here = strcmp(buffer_text(&file->host), system.nodename) == 0);
}

void mappings_free(struct mappings *mappings)
{
	if (mappings)
		map_free(&mappings->known);
	free(mappings);
}

static bool is_anonymous(const char *path)
{
	return (path[0] != '/' && strcmp(path, "[vdso]") != 0) ||
	       text_starts_with(path, "//anon") || text_starts_with(path, "/dev/zero") ||
	       text_starts_with(path, "/dev/ashmem") || text_starts_with(path, "/anon_hugepage") ||
	       text_starts_with(path, "/memfd:");
}

/*
 * A perf map in /tmp is used only on the machine of the recording, and only if the recording is
 * from this boot.
 */
static struct module *jit_of(struct mappings *mappings, const struct process *process)
{
	struct map_slot *slot = map_insert(&mappings->known, process->id);
	if (!slot || slot->pointer)
		return slot ? slot->pointer : NULL;
	int32_t pid = process->pid;
	const char *symfs = mappings->importer->finder.paths.symfs;
	struct timespec up;
	clock_gettime(CLOCK_BOOTTIME, &up);
	struct jit_source source = { -1, pid, geteuid(), *symfs ? 0 : time(NULL) - up.tv_sec };
	if (*symfs || (mappings->is_from_here && mappings->file->status.st_mtime >= source.born))
		source.tmp_fd = open(FORMAT_PATH("%s/tmp", symfs), O_PATH | O_CLOEXEC);
	return slot->pointer = modules_add_jit(mappings->modules, "other", pid, source);
}

static bool is_generated(const struct mmap_record *record, const struct listed_file *listed)
{
	return record->protection & PROTECTION_OF_JIT || listed->kind == LISTED_SYMBOL_MAP;
}

static struct module *add_with_symbols(struct mappings *mappings, const struct mmap_record *record,
				       const struct listed_file *listed)
{
	bool generated = is_generated(record, listed);
	struct recorded recorded = { .symbols = &listed->symbols };
	if (!generated && listed->kind == LISTED_ELF) {
		recorded.bias = listed->lowest - (listed->has_offset ? listed->lowest_offset : 0);
		text_copy(recorded.id, sizeof(recorded.id), listed->has_offset ? listed->id : "");
	}
	return modules_add_recorded(mappings->modules, MODULE_FILE,
				    generated ? "[jit]" : record->path, &recorded);
}

static struct module *add_file(struct mappings *mappings, const struct mmap_record *record,
			       const char *id)
{
	struct recorded recorded = { .finder = &mappings->importer->finder,
				     .is_from_here = mappings->is_from_here,
				     .inode = record->inode,
				     .written = mappings->file->status.st_mtime,
				     .mapped_bytes = record->end - record->start,
				     .mapped_end = record->end };
	text_copy(recorded.id, sizeof(recorded.id), id);
	return modules_add_recorded(mappings->modules,
				    *record->path == '/' ? MODULE_FILE : MODULE_VDSO, record->path,
				    &recorded);
}

/*
 * A perf.data that is cut does not name its machine. But if one of its program files is here, with
 * the same inode and unchanged, it was recorded here.
 */
static void check_if_from_here(struct mappings *mappings, const struct mmap_record *record)
{
	struct stat file;
	if (!mappings->is_from_here && !mappings->file->host.size && record->inode)
		mappings->is_from_here = stat(record->path, &file) == 0 &&
					 file.st_ino == record->inode &&
					 file.st_ctime <= mappings->file->status.st_mtime;
}

/* `listed` is NULL unless the recording has the file's symbols. */
static struct module *file_of(struct mappings *mappings, const struct mmap_record *record,
			      const char *id, const struct listed_file *listed)
{
	struct map_slot *slot =
		map_insert(&mappings->known, hash_text(hash_text(record->inode, record->path), id));
	if (slot && !slot->pointer)
		slot->pointer = listed ? add_with_symbols(mappings, record, listed)
				       : add_file(mappings, record, id);
	return slot ? slot->pointer : NULL;
}

/* Pids are reused, so the file at the recorded path may be that of another run. */
static int open_jitdump(const struct mappings *mappings, const struct mmap_record *record)
{
	const char *symfs = mappings->importer->finder.paths.symfs;
	struct stat file;
	int fd = *symfs ? file_open_regular(FORMAT_PATH("%s/%s", symfs, record->path), &file) : -1;
	if (fd >= 0)
		return fd;
	fd = file_open_regular(record->path, &file);
	if (fd < 0 || (record->inode ? file.st_ino == record->inode : mappings->is_from_here))
		return fd;
	close(fd);
	return -ESTALE;
}

static void map_jitdump(struct mappings *mappings, const struct mmap_record *record,
			const struct process *process, const struct timed_record *timed)
{
	const struct perf_event_attr *attr = &timed->event->attr;
	bool is_monotonic = attr->use_clockid && attr->clockid == CLOCK_MONOTONIC;
	SCOPED(file_close) int fd = open_jitdump(mappings, record);
	struct jitdump_file file = { record->path, fd, .monotonic.ns_per_tick = 1,
				     .mapped_ns = is_monotonic ? 0 : timed->origin.time_ns,
				     .is_clock_unsure = !is_monotonic };
	if (!attr->use_clockid)
		file.counter = mappings->file->counter;
	struct module *jit = jit_of(mappings, process);
	mappings->file->failed |= !jit;
	if (jit)
		module_add_jitdump(jit, file, NULL);
}

static void map_user_code(struct mappings *mappings, const struct mmap_record *record,
			  char id[IMAGE_ID_BYTES], const struct process *process)
{
	const struct listed_file *listed =
		map_pointer(&mappings->file->listed, hash_text(0, record->path));
	bool has_symbols = listed && listed->has_symbols;
	bool is_jit = !has_symbols && is_anonymous(record->path);
	struct mapping mapping = { .start = record->start,
				   .end = record->end,
				   .offset = record->offset };
	if (is_jit ||
	    (has_symbols && (is_generated(record, listed) || listed->kind >= LISTED_SCRIPT)))
		mapping.offset = mapping.start;
	else if (has_symbols && listed->kind == LISTED_ELF && !listed->has_offset)
		mapping.offset = 0;
	if (listed && !*id)
		text_copy(id, IMAGE_ID_BYTES, listed->id);

	check_if_from_here(mappings, record);
	mapping.module = is_jit ? jit_of(mappings, process)
				: file_of(mappings, record, id, has_symbols ? listed : NULL);
	mappings->file->failed |= !mapping.module;
	stacks_place(mappings->importer->stacks, process->id, mapping);
}

/* The kernel's path ends in the name of a symbol, and its offset is that symbol's address. */
static void map_kernel(struct mappings *mappings, const struct mmap_record *record, const char *id)
{
	if (!text_starts_with(record->path, KERNEL_PATH))
		return;
	text_copy(mappings->kernel_symbol, sizeof(mappings->kernel_symbol),
		  record->path + strlen(KERNEL_PATH));
	mappings->kernel_symbol_address = record->offset;
	struct listed_file *listed = perf_file_list(mappings->file, KERNEL_PATH);
	if (listed && *id)
		text_copy(listed->id, sizeof(listed->id), id);
}

void mappings_apply(struct mappings *mappings, const struct timed_record *timed)
{
	const struct perf_event_header *header = timed->header;
	struct mmap_record record;
	char id[IMAGE_ID_BYTES] = "";
	if (!record_decode_mmap(header, &record))
		return;
	perf_file_format_id(record.build_id, id);
	if ((header->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL) {
		map_kernel(mappings, &record, id);
		return;
	}
	const struct thread *thread = importer_thread(mappings->importer, record.pid, record.tid);
	/* The stacks of phones also point into data, which is the bytecode of Java or ArkTS. */
	if (!thread || (header->misc & PERF_RECORD_MISC_MMAP_DATA &&
			mappings->file->recorder == RECORDER_PERF))
		return;
	if (jitdump_has_path(record.path))
		map_jitdump(mappings, &record, thread->process, timed);
	else
		map_user_code(mappings, &record, id, thread->process);
}

static void read_own_kernel_id(char *id)
{
	SCOPED(buffer_free) struct buffer notes = { 0 };
	file_read(AT_FDCWD, "/sys/kernel/notes", MIB, &notes);
	for (struct bytes bytes = { buffer_text(&notes), notes.size, false }; bytes.left;) {
		uint64_t name_bytes = bytes_number(&bytes, 4);
		uint64_t size_bytes = bytes_number(&bytes, 4);
		uint64_t type = bytes_number(&bytes, 4);
		struct bytes name = bytes_take(&bytes, roundup(name_bytes, 4));
		struct bytes content = bytes_take(&bytes, roundup(size_bytes, 4));
		if (type == NT_GNU_BUILD_ID && strcmp(bytes_text(&name), "GNU") == 0)
			perf_file_format_id(bytes_take(&content, size_bytes), id);
	}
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

/*
 * After a reboot the kernel lies at another address, but all of its symbols have moved by the same
 * amount. Its modules have not, so their symbols are left out.
 */
static bool load_kernel(struct mappings *mappings, const char *path, bool may_have_moved)
{
	SCOPED(buffer_free) struct buffer text = { 0 };
	file_read(AT_FDCWD, path, LARGEST_KALLSYMS_BYTES, &text);
	uint64_t address = address_in(buffer_text(&text), mappings->kernel_symbol);
	uint64_t bias = address - mappings->kernel_symbol_address;
	bool loaded =
		address && mappings->kernel_symbol_address && (may_have_moved || !bias) &&
		symbols_parse_kernel(&mappings->file->kernel_symbols, text.data,
				     bias ? address_in(text.data, "_etext") : UINT64_MAX) == 0;
	modules_set_kernel_symbols(mappings->modules, &mappings->file->kernel_symbols,
				   loaded ? bias : 0);
	return loaded;
}

void mappings_find_kernel(struct mappings *mappings)
{
	struct perf_file *file = mappings->file;
	if (file->is_kernel_settled)
		return;
	file->is_kernel_settled = true;
	modules_set_kernel_symbols(mappings->modules, &file->kernel_symbols, 0);
	const struct listed_file *listed = perf_file_list(file, KERNEL_PATH);
	if (file->kernel_symbols.list.count || !listed)
		return;
	char own_id[IMAGE_ID_BYTES] = "";
	struct utsname system;
	uname(&system);
	read_own_kernel_id(own_id);
	bool has_same_release =
		!file->kernel.size || strcmp(file->kernel.data, system.release) == 0;
	bool is_this_kernel = *listed->id ? strcmp(listed->id, own_id) == 0
					  : mappings->is_from_here && has_same_release;
	if (is_this_kernel && load_kernel(mappings, "/proc/kallsyms", *listed->id))
		return;
	SCOPED(file_close) int cached_fd = recorded_open_cached(listed->id, "kallsyms");
	if (cached_fd >= 0 &&
	    load_kernel(mappings, FORMAT_PATH("/proc/self/fd/%d", cached_fd), true))
		return;
	const char *why =
		file->recorder != RECORDER_PERF ? "the phone hid them; record as root"
		: is_this_kernel
			? "/proc/kallsyms hides them; read the file as root"
			: "this is another kernel; unpack what `perf archive` makes into ~/.debug";
	importer_note(mappings->importer, LANETOP_ROLE_SAMPLE,
		      "Kernel functions have no names: %s.", why);
}
