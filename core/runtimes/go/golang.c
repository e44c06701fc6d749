/* Parses .gopclntab, the table that the Go runtime uses for its own stack traces. */
#include "runtimes/go/golang.h"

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

/* The start of a function's record. The members after these differ between versions of Go. */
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

struct go_table golang_find_table(const struct image *image)
{
	const Elf_Data *table = image_read_section(image, ".gopclntab").data;
	if (!table)
		table = image_read_section(image, ".data.rel.ro.gopclntab").data;
	struct header header;
	if (!table || !read_table(table, 0, &header, sizeof(header)) ||
	    (header.magic != MAGIC_1_18 && header.magic != MAGIC_1_20) ||
	    header.pointer_bytes != sizeof(uint64_t) || header.functions > table->d_size / 8)
		return (struct go_table){ 0 };
	/*
	 * In a position-independent program the loader fills in where the Go code starts. That is
	 * the start of .text, unless the program also has C code, which would have brought an
	 * .eh_frame.
	 */
	GElf_Shdr text;
	if (!header.text &&
	    (image->eh_frame.section.data || !image_find_section(image, ".text", &text)))
		return (struct go_table){ 0 };
	return (struct go_table){ table, header.text ? header.text : text.sh_addr };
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

/*
 * Gives a value that depends on the position in a function. Its list consists of pairs: a change in
 * the value, and the length of the code for which the new value holds.
 */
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

bool golang_lookup(const struct go_table *go, uint64_t address, struct go_function *function)
{
	const Elf_Data *table = go->data;
	struct header header;
	if (!table || !read_table(table, 0, &header, sizeof(header)))
		return false;
	/*
	 * For each function the index has its start and the place of its record. One more start
	 * marks the end of the code.
	 */
	uint64_t offset = address - go->text;
	uint64_t index_at = header.functions_at;
	uint32_t pair[2];
	size_t count =
		BISECT(i, header.functions + 1,
		       read_table(table, index_at + i * sizeof(pair), pair, sizeof(pair[0])) &&
			       pair[0] <= offset);
	if (!count || count > header.functions ||
	    !read_table(table, index_at + (count - 1) * sizeof(pair), pair, sizeof(pair)))
		return false;
	struct record record;
	uint8_t flags;
	size_t flags_at = sizeof(record) + (header.magic == MAGIC_1_20 ? 5 : 1);
	if (!read_table(table, index_at + pair[1], &record, sizeof(record)) ||
	    record.entry != pair[0] || !read_table(table, index_at + pair[1] + flags_at, &flags, 1))
		return false;
	const char *bytes = table->d_buf;
	uint64_t name_at = header.names_at + record.name;
	if (name_at >= table->d_size || !memchr(bytes + name_at, 0, table->d_size - name_at))
		return false;
	int32_t frame_bytes = value_at(table, &header, record.frame_sizes, offset - record.entry);
	*function = (struct go_function){ bytes + name_at, frame_bytes, flags & FLAG_TOP_FRAME,
					  flags & FLAG_WRITES_SP };
	return true;
}
