/* Keeps a process's mappings sorted, and reads them from /proc. */
#include "unwind/space.h"

#include "base/procfs.h"
#include "base/system.h"
#include "base/text.h"
#include "binary/pattern.h"

#define JIT_PERIOD_NS (100 * MS)

/* The index of the first mapping that ends after an address. */
static size_t first_ending_after(const struct space *space, uint64_t address)
{
	return BISECT(i, space->mappings.count, space->mappings.items[i].end <= address);
}

const struct mapping *space_find(const struct space *space, uint64_t address)
{
	size_t at = first_ending_after(space, address);
	const struct mapping *items = space->mappings.items;
	return at < space->mappings.count && items[at].start <= address ? &items[at] : NULL;
}

const struct image *space_find_image(const struct space *space, uint64_t address, uint64_t *linked)
{
	const struct mapping *mapping = space_find(space, address);
	const struct image *image = mapping ? module_open(mapping->module) : NULL;
	return image && image_address_of(image, mapping_offset(mapping, address), linked) ? image
											  : NULL;
}

/* A copy of some code is smaller than the file's own mapping, and has no data next to it. */
static bool is_largest_of_module(const struct space *space, const struct mapping *mapping)
{
	VEC_EACH(other, &space->mappings)
		if (other->module == mapping->module &&
		    other->end - other->start > mapping->end - mapping->start)
			return false;
	return true;
}

/* Only mappings of code are known, but a module's data is as far from its code as the file says. */
struct module *space_find_data(const struct space *space, uint64_t address, uint64_t *linked)
{
	VEC_EACH(mapping, &space->mappings) {
		const struct image *image = module_open(mapping->module);
		if (!image)
			continue;
		*linked = address;
		VEC_EACH(segment, &image->segments)
			if (segment->executable)
				*linked = mapping_offset(mapping, address) - segment->offset +
					  segment->address;
		VEC_EACH(segment, &image->segments)
			if (*linked - segment->address < segment->memory_bytes &&
			    is_largest_of_module(space, mapping))
				return mapping->module;
	}
	return NULL;
}

bool space_inherit(struct space *space, const struct space *parent)
{
	space->parent_pid = parent->pid;
	return VEC_APPEND(&space->mappings, parent->mappings.items, parent->mappings.count) &&
	       VEC_APPEND(&space->jitdumps, parent->jitdumps.items, parent->jitdumps.count);
}

void space_clear(struct space *space)
{
	if (space->jit)
		jitdump_finish(module_info(space->jit)->jitdump);
	VEC_FREE(&space->mappings);
	VEC_FREE(&space->jitdumps);
	map_free_pointers(&space->outer_frames);
	copies_free(space->copies);
	runtimes_remove(space->runtime);
	*space = (struct space){ space->modules, space->pid, space->parent_pid,
				 .runtimes = space->runtimes };
}

void space_mark_used(const struct space *space)
{
	VEC_EACH(mapping, &space->mappings)
		module_mark_used(mapping->module);
	VEC_EACH(file, &space->jitdumps)
		module_mark_used(*file);
	if (space->runtime)
		module_mark_used(space->runtime_module);
	if (space->copies)
		copies_mark_used(space->copies);
}

/* The file still counts once its mapping is gone. */
static int note_jitdump(struct space *space, struct module *file)
{
	VEC_EACH(known, &space->jitdumps)
		if (*known == file)
			return 0;
	return space->jitdumps.count == JITDUMP_MOST_FILES || VEC_PUSH(&space->jitdumps, file)
		       ? 0
		       : -ENOMEM;
}

int space_map(struct space *space, struct mapping mapping)
{
	if (mapping.end <= mapping.start)
		return 0;
	if (!mapping.module || !VEC_RESERVE(&space->mappings, 2))
		return -ENOMEM;
	module_mark_used(mapping.module);
	if (module_info(mapping.module)->kind == MODULE_JITDUMP)
		return note_jitdump(space, mapping.module);
	if (module_info(mapping.module)->kind == MODULE_ANONYMOUS)
		mapping.offset = mapping.start;
	else if (space->copies)
		copies_note_new_file(space->copies);
	space->has_searched_runtime &= module_info(mapping.module)->kind != MODULE_FILE;

	struct mapping *items = space->mappings.items;
	size_t first = first_ending_after(space, mapping.start);
	size_t end = first;
	while (end < space->mappings.count && items[end].start < mapping.end)
		end++;

	struct mapping pieces[3];
	size_t count = 0;
	if (first < end && items[first].start < mapping.start) {
		pieces[count] = items[first];
		pieces[count++].end = mapping.start;
	}
	pieces[count++] = mapping;
	if (first < end && items[end - 1].end > mapping.end) {
		pieces[count] = items[end - 1];
		pieces[count].offset += mapping.end - pieces[count].start;
		pieces[count++].start = mapping.end;
	}
	memmove(&items[first + count], &items[end], (space->mappings.count - end) * sizeof(*items));
	memcpy(&items[first], pieces, count * sizeof(*items));
	space->mappings.count += count - (end - first);
	space->changes++;
	return 0;
}

/* Adds the parts of a mapping that are not known yet. mremap() makes these without any record. */
static int parse_line(struct space *space, char *line)
{
	struct mapped mapped = { .pid = space->pid, .parent_pid = space->parent_pid };
	struct mapping whole = { 0 };
	bool is_executable;
	int err = 0;
	if (!mapped_parse_line(line, &mapped, &whole.offset, &is_executable) || !is_executable)
		return 0;
	whole.start = mapped.start;
	for (uint64_t at = mapped.start; !err && at < mapped.end;) {
		size_t index = first_ending_after(space, at);
		struct mapping known =
			index < space->mappings.count
				? space->mappings.items[index]
				: (struct mapping){ .start = mapped.end, .end = mapped.end };
		if (at < known.start && !whole.module)
			whole.module = modules_find(space->modules, &mapped, &whole.offset);
		err = space_map(space,
				(struct mapping){ at, MIN(known.start, mapped.end),
						  mapping_offset(&whole, at), whole.module });
		at = known.end;
	}
	return err;
}

int space_parse_maps(struct space *space, char *text)
{
	int err = 0;
	for (char *line; !err && (line = strsep(&text, "\n"));)
		err = parse_line(space, line);
	return err;
}

void space_read_maps(struct space *space, bool replace)
{
	SCOPED(buffer_free) struct buffer text = { 0 };
	SCOPED_VEC id_list tids = { 0 };
	if (!space->pid)
		return;
	procfs_read(space->pid, "maps", &text);
	/*
	 * Once the main thread has exited its file is empty, but the other threads still have one.
	 */
	if (!text.size && procfs_list_threads(space->pid, &tids) == 0 && tids.count > 1) {
		space->pid = *VEC_LAST(&tids);
		procfs_read(space->pid, "maps", &text);
	}
	/* If the whole process is gone, what was known about it stays. */
	if (text.size && replace)
		space->mappings.count = 0;
	space_parse_maps(space, text.data);
}

/* The name only chooses the advice that a user gets when generated code has no names. */
static const char *runtime_of(const struct space *space)
{
	static const char *const runtimes[][2] = { { "java", "libjvm.so" },
						   { "node",
						     "libnode.so* node nodejs node# node-#" },
						   { "python", "python* libpython*" } };
	for (size_t i = 0; i < COUNT_OF(runtimes); i++)
		VEC_EACH(mapping, &space->mappings)
			if (pattern_matches(text_base_name(module_info(mapping->module)->path),
					    runtimes[i][1]))
				return runtimes[i][0];
	return "other";
}

/* If the process has already ended, all that is known is that it was alive a moment ago. */
static int64_t age_of(int32_t pid)
{
	struct proc_stat stat;
	struct timespec up;
	clock_gettime(CLOCK_BOOTTIME, &up);
	if (procfs_read_stat(pid, pid, &stat) != 0)
		return 0;
	return up.tv_sec * SECOND + up.tv_nsec - procfs_ticks_to_ns(stat.birth_ticks + 1);
}

/* Gives the module that stands for the process's generated code. */
static struct module *space_jit(struct space *space)
{
	if (space->jit)
		return space->jit;
	struct stat process = { .st_uid = geteuid() };
	stat(FORMAT_PATH("/proc/%d", space->pid), &process);
	/* The folder is kept open, since the process may write its perf map only as it ends. */
	int fd = open(FORMAT_PATH("/proc/%d/root/tmp", space->pid), O_PATH | O_CLOEXEC);
	struct jit_source source = { fd >= 0 ? fd : open("/tmp", O_PATH | O_CLOEXEC),
				     procfs_inner_tid(space->pid, space->pid), process.st_uid,
				     time(NULL) - age_of(space->pid) / SECOND - 3 };
	space->jit = modules_add_jit(space->modules, runtime_of(space), space->pid, source);
	return space->jit ? space->jit : modules_special(space->modules, MODULE_ANONYMOUS);
}

/* Gives the address of the variable with which glibc's list of open streams starts, or 0. */
static uint64_t find_stream_list(const struct space *space)
{
	VEC_EACH(mapping, &space->mappings) {
		const char *name = text_base_name(module_info(mapping->module)->path);
		uint64_t linked;
		const struct image *image =
			pattern_matches(name, "libc.so.# libc-#.so")
				? space_find_image(space, mapping->start, &linked)
				: NULL;
		SCOPED(symbols_free) struct symbols variables = { 0 };
		if (image)
			symbols_load_elf(&variables, image, image, false);
		VEC_EACH(symbol, &variables.list)
			if (image &&
			    text_starts_with(symbols_name(&variables, symbol), "_IO_list_all"))
				return mapping->start - linked + symbol->start;
	}
	return 0;
}

static void give_jitdumps(struct space *space)
{
	/* Of a process that has ended, the pid that it saw is not known. */
	int64_t age_ns = age_of(space->pid);
	struct jitdump_file file = {
		.monotonic = jit_clock_of_process(space->pid),
		.counter = modules_first_counter(space->modules),
		.stdio = { space->pid, .list_address = find_stream_list(space) },
		.inner_pid = age_ns ? module_info(space->jit)->jit.inner_pid : 0,
		.born_ns = clock_now_ns() - age_ns
	};
	while (space->jitdumps_given < space->jitdumps.count)
		module_add_jitdump(space->jit, file,
				   space->jitdumps.items[space->jitdumps_given++]);
}

/*
 * A JIT may make its functions from a template, as Python does. Its own names for them are better
 * than the template's.
 */
static bool has_jit(struct space *space)
{
	const struct module_info *jit = module_info(space_jit(space));
	if (!space->has_own_jit && space->now_ns > space->jit_sought_ns) {
		space->jit_sought_ns = space->now_ns + JIT_PERIOD_NS;
		space->has_own_jit =
			pattern_matches(jit->build_id, "java?* node?*") ||
			faccessat(jit->jit.tmp_fd, FORMAT_PATH("perf-%d.map", jit->jit.inner_pid),
				  F_OK, 0) == 0;
	}
	return space->has_own_jit || space->jitdumps.count;
}

/* If the code at an address of a mapping is a copy, maps its file there, and gives that mapping. */
static const struct mapping *map_copy(struct space *space, const struct mapping *mapping,
				      uint64_t address)
{
	struct region region = { space->pid, mapping->start, mapping->end, address };
	if (!space->pid || (!space->copies && !(space->copies = copies_new(space->modules))))
		return NULL;
	const struct mapping *copy = copies_find(space->copies, region, space->now_ns);
	if (!copy && !has_jit(space))
		copy = copies_search(space->copies, region, space->now_ns);
	if (!copy)
		return NULL;
	uint64_t start = MAX(copy->start, region.start);
	space_map(space, (struct mapping){ start, MIN(copy->end, region.end),
					   mapping_offset(copy, start), copy->module });
	return copy;
}

void space_set_time(struct space *space, int64_t now_ns)
{
	space->now_ns = now_ns;
	for (struct mapping copy;
	     space->copies && copies_take_changed(space->copies, space->pid, now_ns, &copy);)
		for (uint64_t at = copy.start; at < copy.end;) {
			size_t index = first_ending_after(space, at);
			if (index == space->mappings.count)
				break;
			struct mapping part = space->mappings.items[index];
			at = part.end;
			if (part.module != copy.module || part.end > copy.end ||
			    part.start < copy.start ||
			    mapping_offset(&copy, part.start) != part.offset)
				continue;
			part.module = modules_special(space->modules, MODULE_ANONYMOUS);
			space_map(space, part);
		}
}

/* This is kept out of line, so that space_locate stays cheap. That runs for every stack frame. */
__attribute__((noinline)) static struct module *locate_without_image(struct space *space,
								     const struct mapping *mapping,
								     uint64_t address,
								     uint64_t *offset)
{
	/* A JIT may run its code from a file of its own, which is not an ELF file. */
	struct module *module = mapping->module;
	const struct module_info *info = module_info(module);
	if (info->kind == MODULE_ANONYMOUS || (info->error == -ENOEXEC && space->jitdumps.count))
		module = space_jit(space);
	if (module == space->jit && space->jitdumps_given < space->jitdumps.count)
		give_jitdumps(space);
	struct jitdump *dump = module_info(module)->jitdump;
	bool is_listed = false;
	if (dump)
		*offset = jitdump_locate(dump, address, space->now_ns, &is_listed);
	const struct mapping *copy = is_listed ? NULL : map_copy(space, mapping, address);
	if (copy)
		*offset = mapping_offset(copy, address);
	return copy ? copy->module : module;
}

struct module *space_locate(struct space *space, uint64_t address, uint64_t *offset)
{
	const struct mapping *mapping = space_find(space, address);
	if (!mapping)
		return NULL;
	*offset = mapping_offset(mapping, address);
	return module_open(mapping->module) ? mapping->module
					    : locate_without_image(space, mapping, address, offset);
}
