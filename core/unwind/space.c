/* Keeps a process's mappings sorted, and reads them from /proc. */
#include "unwind/space.h"

#include "base/procfs.h"
#include "base/system.h"
#include "base/text.h"
#include "binary/pattern.h"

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
			if (*linked - segment->address < segment->memory_bytes)
				return mapping->module;
	}
	return NULL;
}

int space_map(struct space *space, struct mapping mapping)
{
	if (mapping.end <= mapping.start)
		return 0;
	if (!mapping.module || !VEC_RESERVE(&space->mappings, 2))
		return -ENOMEM;
	module_mark_used(mapping.module);
	if (module_info(mapping.module)->kind == MODULE_ANONYMOUS)
		mapping.offset = mapping.start;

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

static time_t birth_of(int32_t pid)
{
	struct proc_stat stat;
	struct timespec up;
	clock_gettime(CLOCK_BOOTTIME, &up);
	/* If the process has already ended, all that is known is that it was alive a moment ago. */
	time_t age = procfs_read_stat(pid, pid, &stat) == 0
			     ? up.tv_sec - stat.birth_ticks / sysconf(_SC_CLK_TCK)
			     : 1;
	return time(NULL) - age - 2;
}

struct module *space_jit(struct space *space)
{
	if (space->jit)
		return space->jit;
	struct stat process = { .st_uid = geteuid() };
	stat(FORMAT_PATH("/proc/%d", space->pid), &process);
	/* The folder is kept open, since the process may write its perf map only as it ends. */
	int fd = open(FORMAT_PATH("/proc/%d/root/tmp", space->pid), O_PATH | O_CLOEXEC);
	struct jit_source source = { fd >= 0 ? fd : open("/tmp", O_PATH | O_CLOEXEC),
				     procfs_inner_tid(space->pid, space->pid), process.st_uid,
				     birth_of(space->pid) };
	space->jit = modules_add_jit(space->modules, runtime_of(space), space->pid, source);
	return space->jit ? space->jit : modules_special(space->modules, MODULE_ANONYMOUS);
}

struct module *space_locate(struct space *space, uint64_t address, uint64_t *offset)
{
	const struct mapping *mapping = space_find(space, address);
	if (!mapping)
		return NULL;
	*offset = mapping_offset(mapping, address);
	bool is_generated = !module_open(mapping->module) &&
			    module_info(mapping->module)->kind == MODULE_ANONYMOUS;
	return is_generated ? space_jit(space) : mapping->module;
}
