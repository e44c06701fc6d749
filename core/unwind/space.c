/* Keeps a process's mappings sorted, and reads them from /proc. */
#include "unwind/space.h"

#include <sys/sysmacros.h>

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

/* Reads a number, and skips the one separator after it. */
static uint64_t take_number(char **at, int base)
{
	uint64_t number = strtoull(*at, at, base);
	*at += **at != '\0';
	return number;
}

/* A line has the form "start-end rwxp offset major:minor inode   path" */
static int parse_line(struct space *space, char *at)
{
	struct mapped mapped = { .pid = space->pid, .parent_pid = space->parent_pid };
	mapped.start = take_number(&at, 16);
	mapped.end = take_number(&at, 16);
	size_t next = first_ending_after(space, mapped.start);
	bool is_known =
		next < space->mappings.count && space->mappings.items[next].start < mapped.end;
	if (is_known || strlen(at) < 5 || at[2] != 'x')
		return 0;
	at += 5;
	uint64_t offset = take_number(&at, 16);
	unsigned major = (unsigned)take_number(&at, 16);
	mapped.device = makedev(major, (unsigned)take_number(&at, 16));
	mapped.inode = take_number(&at, 10);
	mapped.path = at + strspn(at, " ");
	struct module *module = modules_find(space->modules, &mapped, &offset);
	return space_map(space, (struct mapping){ mapped.start, mapped.end, offset, module });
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
