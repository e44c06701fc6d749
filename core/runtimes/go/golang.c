/* Parses .gopclntab, the table that the Go runtime uses for its own stack traces. */
#include "runtimes/go/golang.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define FLAG_TOP_FRAME 1
#define FLAG_WRITES_SP 2
#define MODULE_TEXT_AT 176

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

static bool read_table(const struct go_table *table, uint64_t at, void *out, size_t size_bytes)
{
	bool inside = at <= table->size_bytes && size_bytes <= table->size_bytes - at;
	if (inside)
		memcpy(out, table->data + at, size_bytes);
	return inside;
}

static bool starts_with_header(const struct go_table *table)
{
	struct header header;
	return read_table(table, 0, &header, sizeof(header)) &&
	       (header.magic == MAGIC_1_18 || header.magic == MAGIC_1_20) &&
	       header.pointer_bytes == sizeof(uint64_t) && header.names_at >= sizeof(header) &&
	       header.names_at < header.functions_at && header.functions_at < table->size_bytes &&
	       header.functions <= table->size_bytes / 8;
}

/* In a position-independent file, a pointer may be left zero until the loader relocates it. */
static uint64_t read_pointer(const struct image *image, uint64_t address)
{
	uint64_t pointer;
	if (!image_read(image, address, &pointer, sizeof(pointer)) || pointer)
		return pointer;
	struct elf_section relocations = image_read_section(image, ".rela.dyn");
	if (!relocations.data)
		relocations = image_read_section(image, ".rela");
	Elf64_Rela entry;
	for (size_t at = 0; at + sizeof(entry) <= relocations.size_bytes; at += sizeof(entry)) {
		memcpy(&entry, (const char *)relocations.data->d_buf + at, sizeof(entry));
		if (entry.r_offset == address)
			return (uint64_t)entry.r_addend;
	}
	return 0;
}

/* Go 1.26 has moved the start of the code from the table's header to the runtime's moduledata. */
static uint64_t find_text(const struct image *image, uint64_t table_address)
{
	GElf_Shdr module;
	return read_pointer(image, image_find_section(image, ".go.module", &module)
					   ? module.sh_addr + MODULE_TEXT_AT
					   : table_address + offsetof(struct header, text));
}

static bool has_go_code(const struct image *image)
{
	return image_find_section(image, ".go.buildinfo", NULL);
}

bool golang_is_program(int fd)
{
	struct image image = { fd, .elf = elf_begin(fd, ELF_C_READ, NULL) };
	bool is_go = image.elf && has_go_code(&image);
	elf_end(image.elf);
	return is_go;
}

static struct elf_section find_section(const struct image *image)
{
	struct elf_section section = image_read_section(image, ".gopclntab");
	if (!section.data)
		section = image_read_section(image, ".data.rel.ro.gopclntab");
	/* The system's linker, which cgo needs, merges that section into a larger one. */
	if (!section.data && has_go_code(image))
		section = image_read_section(image, ".data.rel.ro");
	return section;
}

struct go_table golang_find_table(const struct image *image)
{
	struct elf_section section = find_section(image);
	for (size_t at = 0; at < section.size_bytes; at += sizeof(uint64_t)) {
		struct go_table table = { (const char *)section.data->d_buf + at,
					  .size_bytes = section.size_bytes - at };
		if (!starts_with_header(&table))
			continue;
		table.text = find_text(image, section.address + at);
		return table.text ? table : (struct go_table){ 0 };
	}
	return (struct go_table){ 0 };
}

static uint32_t take_varint(const struct go_table *table, uint64_t *at)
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
static int32_t value_at(const struct go_table *table, const struct header *header, uint32_t list,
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

/* A wrapper for the other calling convention has the same name as its function, but no flags. */
static enum go_role role_of(const char *name, uint8_t flags)
{
	static const struct {
		const char *name;
		uint8_t flags, role;
	} special[] = {
		{ "runtime.asmcgocall", FLAG_WRITES_SP, GO_CALLS_C },
		{ "runtime.systemstack", FLAG_WRITES_SP, GO_CALLS_RUNTIME },
		{ "runtime.cgocallback", FLAG_WRITES_SP, GO_CALLED_BY_C },
		{ "runtime.clone", FLAG_WRITES_SP, GO_STARTS_THREAD },
		/* The goroutine may be running on another thread by now. */
		{ "runtime.mcall", FLAG_WRITES_SP, GO_ROOT },
		{ "runtime.morestack", FLAG_WRITES_SP, GO_ROOT },
		{ "runtime.asyncPreempt", 0, GO_INJECTED },
		{ "runtime.sigpanic", 0, GO_INJECTED },
		{ "runtime.sigpanic0", 0, GO_INJECTED },
		{ "runtime.sigtramp", FLAG_TOP_FRAME, GO_SIGNAL_HANDLER },
		{ "runtime.cgoSigtramp", 0, GO_SIGNAL_HANDLER },
		/* The signal trampoline is the same as that of C. */
		{ "runtime.sigreturn", 0, GO_NONE },
		{ "runtime.sigreturn__sigaction", 0, GO_NONE },
	};
	for (size_t i = 0; i < COUNT_OF(special); i++)
		if ((flags & special[i].flags) == special[i].flags &&
		    strcmp(name, special[i].name) == 0)
			return special[i].role;
	return flags & FLAG_TOP_FRAME ? GO_ROOT : flags & FLAG_WRITES_SP ? GO_MOVES_SP : GO_PLAIN;
}

bool golang_lookup(const struct go_table *table, uint64_t address, struct go_function *function)
{
	struct header header;
	if (!read_table(table, 0, &header, sizeof(header)))
		return false;
	/*
	 * For each function the index has its start and the place of its record. One more start
	 * marks the end of the code.
	 */
	uint64_t offset = address - table->text;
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
	uint64_t name_at = header.names_at + record.name;
	if (name_at >= table->size_bytes ||
	    !memchr(table->data + name_at, 0, table->size_bytes - name_at))
		return false;
	const char *name = table->data + name_at;
	int32_t frame_bytes = value_at(table, &header, record.frame_sizes, offset - record.entry);
	uint32_t next = pair[0];
	read_table(table, index_at + count * sizeof(pair), &next, sizeof(next));
	*function = (struct go_function){ name, frame_bytes, role_of(name, flags),
					  table->text + pair[0], table->text + next };
	return true;
}
