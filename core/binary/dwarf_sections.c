/* libelf does not do the unpacking, since 0.188 knows no zstd and takes any size on trust. */
#include "binary/dwarf_sections.h"

#include <libdeflate.h>
#include <zstd.h>

#include "base/system.h"
#include "base/text.h"

#define COMPRESSED_WITH_ZSTD 2 /* ELFCOMPRESS_ZSTD, which elf.h has only from glibc 2.37 on */
#define GNU_MAGIC "ZLIB"       /* starts a .zdebug section; a big-endian size follows */

/* DWARF shrinks to about a fifth, but a small and repetitive file can shrink much more. */
#define LARGEST_RATIO 32
#define ANY_RATIO_BYTES (16 * MIB)

static const struct {
	const char *name, *split_name;
} names[DEBUG_SECTIONS] = {
	[DEBUG_INFO] = { ".debug_info", ".debug_info.dwo" },
	[DEBUG_ABBREV] = { ".debug_abbrev", ".debug_abbrev.dwo" },
	[DEBUG_STR] = { ".debug_str", ".debug_str.dwo" },
	[DEBUG_STR_OFFSETS] = { ".debug_str_offsets", ".debug_str_offsets.dwo" },
	[DEBUG_RNGLISTS] = { ".debug_rnglists", ".debug_rnglists.dwo" },
	[DEBUG_RANGES] = { ".debug_ranges" },
	[DEBUG_ADDR] = { ".debug_addr" },
	[DEBUG_LINE] = { ".debug_line" },
	[DEBUG_LINE_STR] = { ".debug_line_str" },
	[DEBUG_FRAME] = { ".debug_frame" },
	[DEBUG_CU_INDEX] = { ".debug_cu_index", ".debug_cu_index" },
};

/* One section as it lies in the file. */
struct packed {
	uint32_t compression; /* 0 for none */
	uint64_t offset, size_bytes, unpacked_bytes;
};

/* How much more may be read from the file, and how much more may come out of that. */
struct allowance {
	uint64_t stored_bytes, unpacked_bytes, memory_bytes;
};

uint64_t dwarf_memory_limit(void)
{
	return (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize() / 2;
}

const char *dwarf_section_name(enum dwarf_section section)
{
	return names[section].name;
}

/* Returns DEBUG_SECTIONS if the section is not wanted. The name lacks its leading "." or ".z". */
static enum dwarf_section wanted_as(const char *name, enum dwarf_purpose purpose)
{
	for (enum dwarf_section i = 0; i < DEBUG_SECTIONS; i++) {
		const char *known =
			purpose == DWARF_SPLIT_UNITS ? names[i].split_name : names[i].name;
		if (known && strcmp(known + 1, name) == 0 &&
		    (i == DEBUG_FRAME) == (purpose == DWARF_FRAMES))
			return i;
	}
	return DEBUG_SECTIONS;
}

static bool read_exactly(int fd, char *to, uint64_t size_bytes, uint64_t offset)
{
	ssize_t got = 1;
	for (uint64_t at = 0; at < size_bytes && got > 0; at += (uint64_t)got)
		got = pread(fd, to + at, size_bytes - at, (off_t)(offset + at));
	return got > 0;
}

static bool read_packing(const struct image *image, const GElf_Shdr *section, bool is_gnu,
			 struct packed *packed)
{
	union {
		Elf64_Chdr wide;
		Elf32_Chdr narrow;
		char gnu[sizeof(GNU_MAGIC) - 1 + sizeof(uint64_t)];
	} header = { 0 };
	bool is_wide = gelf_getclass(image->elf) == ELFCLASS64;
	size_t header_bytes = 0;
	read_exactly(image->fd, (char *)&header, sizeof(header), section->sh_offset);
	*packed = (struct packed){ .unpacked_bytes = section->sh_size };
	if (section->sh_flags & SHF_COMPRESSED) {
		header_bytes = is_wide ? sizeof(header.wide) : sizeof(header.narrow);
		packed->compression = header.narrow.ch_type;
		packed->unpacked_bytes = is_wide ? header.wide.ch_size : header.narrow.ch_size;
	} else if (is_gnu && memcmp(header.gnu, GNU_MAGIC, strlen(GNU_MAGIC)) == 0) {
		header_bytes = sizeof(header.gnu);
		packed->compression = ELFCOMPRESS_ZLIB;
		memcpy(&packed->unpacked_bytes, header.gnu + strlen(GNU_MAGIC), sizeof(uint64_t));
		packed->unpacked_bytes = be64toh(packed->unpacked_bytes);
	}
	packed->offset = section->sh_offset + header_bytes;
	packed->size_bytes = section->sh_size - header_bytes;
	return section->sh_size >= header_bytes && (packed->compression || !header_bytes);
}

/* libdeflate is more than twice as fast as zlib, and most reports unpack the C library's DWARF. */
static int unpack_zlib(const char *from, const struct packed *packed, char *to)
{
	struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
	if (!decompressor)
		return -ENOMEM;
	enum libdeflate_result result = libdeflate_zlib_decompress(
		decompressor, from, packed->size_bytes, to, packed->unpacked_bytes, NULL);
	libdeflate_free_decompressor(decompressor);
	return result == LIBDEFLATE_SUCCESS ? 0 : -EBADMSG;
}

static int unpack(int fd, const struct packed *packed, char *to)
{
	if (!packed->compression)
		return read_exactly(fd, to, packed->size_bytes, packed->offset) ? 0 : -EBADMSG;
	if (packed->compression != ELFCOMPRESS_ZLIB && packed->compression != COMPRESSED_WITH_ZSTD)
		return -ENOTSUP;
	SCOPED_FREE char *from = array_new(packed->size_bytes, 1);
	if (!from)
		return -ENOMEM;
	if (!read_exactly(fd, from, packed->size_bytes, packed->offset))
		return -EBADMSG;
	if (packed->compression == ELFCOMPRESS_ZLIB)
		return unpack_zlib(from, packed, to);
	size_t got = ZSTD_decompress(to, packed->unpacked_bytes, from, packed->size_bytes);
	return got == packed->unpacked_bytes ? 0 : -EBADMSG;
}

static int spend(struct allowance *left, const struct packed *packed)
{
	if (packed->size_bytes > left->stored_bytes)
		return -EBADMSG;
	if (packed->unpacked_bytes > left->unpacked_bytes)
		return -EFBIG;
	if (packed->unpacked_bytes > left->memory_bytes)
		return -ENOMEM;
	left->stored_bytes -= packed->size_bytes;
	left->unpacked_bytes -= packed->unpacked_bytes;
	left->memory_bytes -= packed->unpacked_bytes;
	return 0;
}

/* Sections of the same name are joined, since gcc gives each type unit of a .dwo file its own. */
static int append(int fd, const struct packed *packed, struct dwarf_contents *contents)
{
	size_t size_bytes = contents->size_bytes + packed->unpacked_bytes;
	char *data = realloc(contents->data, size_bytes + DWARF_PADDING_BYTES);
	if (!data)
		return -ENOMEM;
	memset(data + size_bytes, 0, DWARF_PADDING_BYTES);
	*contents = (struct dwarf_contents){ data, size_bytes };
	return unpack(fd, packed, data + size_bytes - packed->unpacked_bytes);
}

static int read_section(const struct image *image, const GElf_Shdr *header, const char *name,
			enum dwarf_purpose purpose, struct allowance *left,
			struct dwarf_sections *sections)
{
	bool is_gnu = text_starts_with(name, ".zdebug_");
	enum dwarf_section wanted = wanted_as(name + 1 + is_gnu, purpose);
	struct packed packed;
	if (wanted == DEBUG_SECTIONS)
		return 0;
	int err = read_packing(image, header, is_gnu, &packed) ? spend(left, &packed) : -EBADMSG;
	return err ? err : append(image->fd, &packed, &sections->of[wanted]);
}

static bool ends_its_last_string(struct dwarf_contents strings)
{
	return !strings.size_bytes || !strings.data[strings.size_bytes - 1];
}

int dwarf_sections_read(const struct image *image, enum dwarf_purpose purpose,
			struct dwarf_sections *sections)
{
	struct stat file;
	size_t table;
	if (fstat(image->fd, &file) != 0 || elf_getshdrstrndx(image->elf, &table) != 0)
		return -EBADMSG;
	struct allowance left = { (uint64_t)file.st_size,
				  ANY_RATIO_BYTES + LARGEST_RATIO * (uint64_t)file.st_size,
				  dwarf_memory_limit() };
	int err = 0;
	for (Elf_Scn *section = NULL; !err && (section = elf_nextscn(image->elf, section));) {
		GElf_Shdr header;
		bool has_contents = gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS;
		const char *name =
			has_contents ? elf_strptr(image->elf, table, header.sh_name) : NULL;
		if (name && name[0] == '.')
			err = read_section(image, &header, name, purpose, &left, sections);
	}
	if (err)
		return err;
	if (!ends_its_last_string(sections->of[DEBUG_STR]) ||
	    !ends_its_last_string(sections->of[DEBUG_LINE_STR]))
		return -EBADMSG;
	sections->stored_bytes = (uint64_t)file.st_size - left.stored_bytes;
	return sections->stored_bytes ? 0 : -ENOENT;
}

void dwarf_sections_free(struct dwarf_sections *sections)
{
	for (size_t i = 0; i < DEBUG_SECTIONS; i++)
		free(sections->of[i].data);
	*sections = (struct dwarf_sections){ 0 };
}

struct dwarf_contents dwarf_contents_from(struct dwarf_contents contents, uint64_t offset)
{
	if (offset >= contents.size_bytes)
		return (struct dwarf_contents){ 0 };
	return (struct dwarf_contents){ contents.data + offset, contents.size_bytes - offset };
}

const char *dwarf_describe_error(int err)
{
	return err == -ENOTSUP  ? "is compressed with a method other than zlib and zstd"
	       : err == -EFBIG  ? "claims to unpack to far more than debug information ever does"
	       : err == -ENOMEM ? "does not fit into memory"
				: "is damaged";
}
