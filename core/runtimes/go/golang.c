#include "runtimes/go/golang.h"

#include <string.h>

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define FLAG_TOP_FRAME 1
#define FLAG_WRITES_SP 2

struct header {
	uint32_t magic;
	uint8_t zero[2], instruction_bytes, pointer_bytes;
	uint64_t functions, files, text;
	uint64_t names_at, units_at, files_at, values_at, functions_at;
};

/* A function's record, as far as it is the same in every version. */
struct record {
	uint32_t entry, name, arguments, defer_return, frame_sizes, files, lines, tables, unit;
};

static bool read_table(const Elf_Data *table, uint64_t at, void *out, size_t size_bytes)
{
	bool inside = at <= table->d_size && size_bytes <= table->d_size - at;
	if (inside)
		memcpy(out, (const char *)table->d_buf + at, size_bytes);
	return inside;
}

void golang_find_table(struct image *image)
{
	GElf_Shdr section_header;
	Elf_Scn *section = image_section(image, ".gopclntab", &section_header);
	if (!section)
		section = image_section(image, ".data.rel.ro.gopclntab", &section_header);
	Elf_Data *table = section ? elf_rawdata(section, NULL) : NULL;
	struct header header;
	if (!table || !table->d_buf || !read_table(table, 0, &header, sizeof(header)) ||
	    (header.magic != MAGIC_1_18 && header.magic != MAGIC_1_20) ||
	    header.pointer_bytes != sizeof(uint64_t) || header.functions > table->d_size / 8)
		return;
	/* Where the start is left to a relocation, it is known only if no C code comes first. */
	if (!header.text && (image->eh_frame || !image_section(image, ".text", &section_header)))
		return;
	image->go_table = table;
	image->go_text = header.text ? header.text : section_header.sh_addr;
}

static uint32_t take_varint(const Elf_Data *table, uint64_t *at)
{
	uint32_t value = 0;
	uint8_t byte = 0x80;
	for (int shift = 0; byte & 0x80 && shift < 32 && read_table(table, (*at)++, &byte, 1);
	     shift += 7)
		value |= (uint32_t)(byte & 0x7f) << shift;
	return value;
}

/* Pairs of a change in the value and the length of code that it holds for. */
static int32_t value_at(const Elf_Data *table, const struct header *header, uint32_t list,
			uint64_t distance)
{
	uint32_t value = UINT32_MAX;
	uint64_t at = header->values_at + list;
	for (uint64_t covered = 0; list;) {
		uint32_t change = take_varint(table, &at);
		uint64_t length = (uint64_t)take_varint(table, &at) * header->instruction_bytes;
		if (!length || (!change && covered))
			break;
		value += change >> 1 ^ -(change & 1);
		if (distance < (covered += length))
			return (int32_t)value;
	}
	return -1;
}

bool golang_lookup(const struct image *image, uint64_t address, struct go_function *function)
{
	const Elf_Data *table = image->go_table;
	struct header header;
	if (!table || !read_table(table, 0, &header, sizeof(header)))
		return false;
	/* The index has a pair of an entry and a record for each function, and then the end of the
	 * code. */
	uint64_t offset = address - image->go_text;
	uint32_t pair[2];
	size_t low = 0;
	for (size_t high = header.functions + 1; low < high;) {
		size_t middle = (low + high) / 2;
		if (read_table(table, header.functions_at + middle * sizeof(pair), pair,
			       sizeof(pair[0])) &&
		    pair[0] <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	struct record record;
	uint8_t flags;
	if (!low || low > header.functions ||
	    !read_table(table, header.functions_at + (low - 1) * sizeof(pair), pair,
			sizeof(pair)) ||
	    !read_table(table, header.functions_at + pair[1], &record, sizeof(record)) ||
	    record.entry != pair[0] ||
	    !read_table(table,
			header.functions_at + pair[1] + sizeof(record) +
				(header.magic == MAGIC_1_20 ? 5 : 1),
			&flags, 1))
		return false;
	uint64_t name_at = header.names_at + record.name;
	if (name_at >= table->d_size ||
	    !memchr((const char *)table->d_buf + name_at, 0, table->d_size - name_at))
		return false;
	*function = (struct go_function){ (const char *)table->d_buf + name_at,
					  value_at(table, &header, record.frame_sizes,
						   offset - record.entry),
					  flags & FLAG_TOP_FRAME, flags & FLAG_WRITES_SP };
	return true;
}
