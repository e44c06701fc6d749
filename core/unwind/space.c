#include "unwind/space.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

/* The index of the first mapping that ends after an address. */
static size_t first_ending_after(const struct space *space, uint64_t address)
{
	size_t low = 0;
	for (size_t high = space->mappings.count; low < high;) {
		size_t middle = (low + high) / 2;
		if (space->mappings.items[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct mapping *space_find(const struct space *space, uint64_t address)
{
	size_t at = first_ending_after(space, address);
	return at < space->mappings.count && space->mappings.items[at].start <= address
		       ? &space->mappings.items[at]
		       : NULL;
}

int space_map(struct space *space, struct mapping mapping)
{
	if (mapping.end <= mapping.start)
		return 0;
	if (!mapping.module || !VEC_RESERVE(&space->mappings, 2))
		return -ENOMEM;
	mapping.module->in_use = true;
	if (mapping.module->kind == MODULE_ANONYMOUS)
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

int space_copy(struct space *to, const struct space *from)
{
	to->mappings.count = 0;
	return VEC_APPEND(&to->mappings, from->mappings.items, from->mappings.count) ? 0 : -ENOMEM;
}

/* Takes a number and the one separator after it. */
static uint64_t take_number(char **at, int base)
{
	uint64_t number = strtoull(*at, at, base);
	*at += **at != '\0';
	return number;
}

/* "start-end rwxp offset major:minor inode   path" */
static int parse_line(struct space *space, char *at)
{
	struct mapping mapping = { .start = take_number(&at, 16) };
	mapping.end = take_number(&at, 16);
	if (strlen(at) < 5 || at[2] != 'x')
		return 0;
	at += 5;
	mapping.offset = take_number(&at, 16);
	unsigned major = (unsigned)take_number(&at, 16);
	unsigned minor = (unsigned)take_number(&at, 16);
	uint64_t inode = take_number(&at, 10);

	size_t next = first_ending_after(space, mapping.start);
	if (next < space->mappings.count && space->mappings.items[next].start < mapping.end)
		return 0;
	mapping.module = modules_find(space->modules,
				      &(struct mapped){ at + strspn(at, " "), makedev(major, minor),
							inode, mapping.start, mapping.end,
							space->pid, space->parent_pid, 0 },
				      &mapping.offset);
	return space_map(space, mapping);
}

int space_parse_maps(struct space *space, char *text)
{
	int err = 0;
	for (char *line; !err && (line = strsep(&text, "\n"));)
		err = parse_line(space, line);
	return err;
}
