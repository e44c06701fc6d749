/* Reads the headers and sections of an ELF file through libelf. */
#include "binary/image.h"

#include <elfutils/libdwelf.h>
#include <lzma.h>
#include <sys/mman.h>

#include "base/system.h"
#include "base/text.h"
#include "binary/bytes.h"

#define LARGEST_UNPACKED_BYTES (256 * MIB)

static int read_headers(struct image *image)
{
	GElf_Ehdr file;
	size_t count;
	image->elf = elf_begin(image->fd, ELF_C_READ, NULL);
	if (elf_kind(image->elf) != ELF_K_ELF || !gelf_getehdr(image->elf, &file) ||
	    elf_getphdrnum(image->elf, &count) != 0)
		return -ENOEXEC;
	image->arch = file.e_machine == EM_X86_64    ? &arch_x86_64
		      : file.e_machine == EM_386     ? &arch_x86
		      : file.e_machine == EM_AARCH64 ? &arch_arm64
		      : file.e_machine == EM_ARM     ? &arch_arm
						     : NULL;
	image->entry = file.e_entry & ~(uint64_t)(image->arch ? image->arch->thumb_bit : 0);
	for (size_t i = 0; i < count; i++) {
		GElf_Phdr header;
		if (!gelf_getphdr(image->elf, (int)i, &header))
			return -ENOEXEC;
		struct segment segment = { header.p_vaddr, header.p_offset, header.p_filesz,
					   header.p_memsz, (header.p_flags & PF_X) != 0 };
		if (header.p_type == PT_LOAD && !VEC_PUSH(&image->segments, segment))
			return -ENOMEM;
	}
	return 0;
}

bool image_format_id(const void *bytes, ssize_t count, char *id)
{
	for (ssize_t i = 0; i < count && i < IMAGE_ID_BYTES / 2; i++)
		snprintf(id + 2 * i, 3, "%02x", ((const unsigned char *)bytes)[i]);
	return count > 0;
}

static struct bytes contents_of(const struct image *image, const char *name)
{
	const Elf_Data *data = image_read_section(image, name).data;
	return data ? (struct bytes){ data->d_buf, data->d_size, false }
		    : (struct bytes){ .at = "" };
}

/* DWARF 5 has this section both in a shared file and in the files that link to it. */
static const char *read_debug_sup(const struct image *image, bool is_shared, char *id)
{
	struct bytes section = contents_of(image, ".debug_sup");
	bytes_take(&section, sizeof(uint16_t)); /* the version */
	bool matches = bytes_number(&section, 1) == is_shared;
	const char *path = bytes_text(&section);
	struct bytes checksum = bytes_take(&section, bytes_leb128(&section));
	return matches && image_format_id(checksum.at, (ssize_t)checksum.left, id) ? path : NULL;
}

const char *image_shared_link(const struct image *image, char *id)
{
	struct bytes link = contents_of(image, ".gnu_debugaltlink");
	const char *path = bytes_text(&link);
	return image_format_id(link.at, (ssize_t)link.left, id) ? path
								: read_debug_sup(image, false, id);
}

/* A shared file of DWARF 5 has no build id, but a checksum that serves as one. */
static bool read_build_id(Elf *elf, char *id)
{
	const void *bytes = NULL;
	ssize_t count = dwelf_elf_gnu_build_id(elf, &bytes);
	return count > 1 ? image_format_id(bytes, count, id)
			 : read_debug_sup(&(struct image){ .elf = elf }, true, id) != NULL;
}

bool image_identify(const char *path, char *id)
{
	SCOPED(file_close) int fd = file_open_regular(path, &(struct stat){ 0 });
	Elf *elf = fd >= 0 ? elf_begin(fd, ELF_C_READ, NULL) : NULL;
	bool is_elf = elf && elf_kind(elf) == ELF_K_ELF;
	if (!is_elf || !read_build_id(elf, id))
		id[0] = '\0';
	elf_end(elf);
	return is_elf;
}

bool image_id_is_build_id(const char *id)
{
	return strlen(id) > 2 && !id[strspn(id, "0123456789abcdef")];
}

static int find_tables(struct image *image)
{
	static const char *const names[STUB_SECTIONS] = { ".plt", ".plt.got", ".plt.sec", ".iplt" };
	GElf_Shdr header;
	for (size_t i = 0; i < STUB_SECTIONS; i++)
		if (image_find_section(image, names[i], &header))
			image->stubs[i] =
				(struct stubs){ header.sh_addr, header.sh_addr + header.sh_size };
	if (image_find_section(image, ".got.plt", &header) ||
	    image_find_section(image, ".got", &header))
		image->got = header.sh_addr;
	uint64_t plt = image->stubs[0].start;
	if (image->arch && plt && image_find_section(image, ".dynsym", NULL))
		image->loader_call = (struct stubs){ plt, plt + image->arch->first_stub_bytes };
	if (image->arch == &arch_arm)
		image->arm_index = image_read_section(image, ".ARM.exidx");
	image->eh_frame =
		(struct eh_frame){ image->elf, .section = image_read_section(image, ".eh_frame") };
	return eh_frame_index(&image->eh_frame, image_read_section(image, ".eh_frame_hdr"));
}

int image_open(int fd, struct image **out)
{
	struct image *image = calloc(1, sizeof(*image));
	struct stat file;
	if (!image)
		return -ENOMEM;
	image->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	int err = image->fd < 0 ? error_code() : read_headers(image);
	if (!err)
		err = find_tables(image);
	if (err) {
		image_close(image);
		return err;
	}
	if (!read_build_id(image->elf, image->id) && fstat(fd, &file) == 0)
		snprintf(image->id, sizeof(image->id), "%jd-%jd.%09ld", (intmax_t)file.st_size,
			 (intmax_t)file.st_mtime, file.st_mtim.tv_nsec);
	*out = image;
	return 0;
}

void image_close(struct image *image)
{
	if (!image)
		return;
	elf_end(image->elf);
	file_close(&image->fd);
	VEC_FREE(&image->segments);
	VEC_FREE(&image->eh_frame.index);
	free(image);
}

uint64_t image_bias(const struct image *image)
{
	uint64_t bias = NO_BIAS;
	VEC_EACH(segment, &image->segments) {
		uint64_t own = segment->address - segment->offset;
		if (segment->executable && bias != NO_BIAS && bias != own)
			return NO_BIAS;
		bias = segment->executable ? own : bias;
	}
	return bias;
}

bool image_read(const struct image *image, uint64_t address, void *bytes, size_t size_bytes)
{
	memset(bytes, 0, size_bytes);
	VEC_EACH(segment, &image->segments) {
		uint64_t into = address - segment->address;
		if (into < segment->file_bytes)
			return pread(image->fd, bytes, MIN(size_bytes, segment->file_bytes - into),
				     (off_t)(segment->offset + into)) > 0;
	}
	return false;
}

bool image_is_near_pause(const struct image *image, uint64_t address)
{
	uint8_t code[28];
	if (!image->arch || !image->arch->is_pause ||
	    !image_read(image, address - sizeof(code) / 2, code, sizeof(code)))
		return false;
	for (size_t at = 0; at + sizeof(uint32_t) <= sizeof(code); at++)
		if (image->arch->is_pause(code + at))
			return true;
	return false;
}

bool image_is_stub(const struct image *image, uint64_t address)
{
	for (size_t i = 0; i < STUB_SECTIONS; i++)
		if (address >= image->stubs[i].start && address < image->stubs[i].end)
			return true;
	return false;
}

bool image_has_dwarf(const struct image *image)
{
	return image_find_debug_section(image, "info", NULL) != NULL;
}

Elf_Scn *image_find_debug_section(const struct image *image, const char *name, GElf_Shdr *header)
{
	Elf_Scn *plain = image_find_section(image, FORMAT_PATH(".debug_%s", name), header);
	return plain ? plain : image_find_section(image, FORMAT_PATH(".zdebug_%s", name), header);
}

void image_read_path(const struct image *image, char *path)
{
	ssize_t length = readlink(FORMAT_PATH("/proc/self/fd/%d", image->fd), path, PATH_MAX - 1);
	path[MAX(length, 0)] = '\0';
}

bool image_offset_of(const struct image *image, uint64_t address, uint64_t *offset)
{
	VEC_EACH(segment, &image->segments)
		if (address - segment->address < segment->file_bytes) {
			*offset = address - segment->address + segment->offset;
			return true;
		}
	return false;
}

bool image_address_of(const struct image *image, uint64_t offset, uint64_t *address)
{
	VEC_EACH(segment, &image->segments)
		if (offset - segment->offset < segment->file_bytes) {
			*address = offset - segment->offset + segment->address;
			return true;
		}
	return false;
}

Elf_Scn *image_find_section(const struct image *image, const char *name, GElf_Shdr *header)
{
	GElf_Shdr unwanted;
	size_t names;
	header = header ? header : &unwanted;
	if (elf_getshdrstrndx(image->elf, &names) != 0)
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
		bool has_contents = gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS;
		const char *found =
			has_contents ? elf_strptr(image->elf, names, header->sh_name) : NULL;
		if (found && strcmp(found, name) == 0)
			return section;
	}
	return NULL;
}

struct elf_section image_read_section(const struct image *image, const char *name)
{
	GElf_Shdr header;
	Elf_Scn *section = image_find_section(image, name, &header);
	Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
	return data && data->d_buf ? (struct elf_section){ data, header.sh_addr, data->d_size }
				   : (struct elf_section){ 0 };
}

static bool unpack(const Elf_Data *packed, int fd)
{
	uint8_t block[65536];
	lzma_stream stream = { .next_in = packed->d_buf, .avail_in = packed->d_size };
	lzma_ret result = lzma_stream_decoder(&stream, LARGEST_UNPACKED_BYTES, 0);
	while (result == LZMA_OK && stream.total_out < LARGEST_UNPACKED_BYTES) {
		stream.next_out = block;
		stream.avail_out = sizeof(block);
		result = lzma_code(&stream, LZMA_FINISH);
		if (file_write_all(fd, block, sizeof(block) - stream.avail_out) != 0)
			result = LZMA_MEM_ERROR;
	}
	lzma_end(&stream);
	return result == LZMA_STREAM_END;
}

bool image_open_mini_debug(const struct image *image, struct image **mini)
{
	if (!image_find_section(image, ".gnu_debugdata", NULL))
		return true;
	const Elf_Data *packed = image_read_section(image, ".gnu_debugdata").data;
	SCOPED(file_close) int fd = memfd_create("symbols", MFD_CLOEXEC);
	return fd >= 0 && packed && unpack(packed, fd) && image_open(fd, mini) == 0;
}
