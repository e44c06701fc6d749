#include "binary/image.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/system.h"
#include "binary/arm.h"
#include "binary/x86_64.h"
#include "runtimes/go/golang.h"

static int read_segments(struct image *image)
{
	GElf_Ehdr file;
	size_t count;
	if (!gelf_getehdr(image->elf, &file) || elf_getphdrnum(image->elf, &count) != 0)
		return -ENOEXEC;
	image->arch = arch_of_machine(file.e_machine);
	image->entry =
		file.e_entry & ~(image->arch == &arch_arm ? 1ULL : 0); /* the mark of Thumb */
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

void image_format_id(const void *bytes, size_t count, char *id)
{
	for (size_t i = 0; i < count && i < IMAGE_ID_BYTES / 2; i++)
		snprintf(id + 2 * i, 3, "%02x", ((const unsigned char *)bytes)[i]);
}

static bool read_build_id(Elf *elf, char *id)
{
	const void *bytes;
	ssize_t count = dwelf_elf_gnu_build_id(elf, &bytes);
	if (count > 0)
		image_format_id(bytes, (size_t)count, id);
	return count > 1;
}

bool image_read_build_id(const char *path, char *id)
{
	int fd = file_open_regular(path, &(struct stat){ 0 });
	Elf *elf = fd >= 0 ? elf_begin(fd, ELF_C_READ, NULL) : NULL;
	bool found = elf && elf_kind(elf) == ELF_K_ELF && read_build_id(elf, id);
	elf_end(elf);
	file_close(&fd);
	return found;
}

bool image_id_is_build_id(const char *id)
{
	return strlen(id) > 2 && !id[strspn(id, "0123456789abcdef")];
}

static int find_stubs(struct image *image)
{
	static const char *const names[] = { ".plt", ".plt.got", ".plt.sec", ".iplt" };
	GElf_Shdr header;
	bool dynamic = image_section(image, ".dynsym", &header) != NULL;
	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (image_section(image, names[i], &header) &&
		    !VEC_PUSH(&image->stubs,
			      (struct stubs){ header.sh_addr, header.sh_addr + header.sh_size,
					      dynamic && !i }))
			return -ENOMEM;
	return 0;
}

int image_open(int fd, struct image **out)
{
	struct image *image = calloc(1, sizeof(*image));
	struct stat file;
	if (!image)
		return -ENOMEM;
	image->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (image->fd >= 0)
		image->elf = elf_begin(image->fd, ELF_C_READ, NULL);
	int err = image->fd < 0                                     ? error_code()
		  : image->elf && elf_kind(image->elf) == ELF_K_ELF ? read_segments(image)
								    : -ENOEXEC;
	if (!err)
		err = image_index_frames(image);
	if (!err)
		err = find_stubs(image);
	if (err) {
		image_close(image);
		return err;
	}
	golang_find_table(image);
	GElf_Shdr header;
	Elf_Scn *arm_index =
		image->arch == &arch_arm ? image_section(image, ".ARM.exidx", &header) : NULL;
	image->arm_index = arm_index ? elf_rawdata(arm_index, NULL) : NULL;
	image->arm_index_address = arm_index ? header.sh_addr : 0;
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
	VEC_FREE(&image->stubs);
	VEC_FREE(&image->index);
	free(image);
}

uint64_t image_bias(const struct image *image)
{
	uint64_t bias = NO_BIAS;
	VEC_EACH(segment, &image->segments) {
		if (segment->executable && bias != NO_BIAS &&
		    bias != segment->address - segment->offset)
			return NO_BIAS;
		bias = segment->executable ? segment->address - segment->offset : bias;
	}
	return bias;
}

bool image_read(const struct image *image, uint64_t address, void *bytes, size_t size_bytes)
{
	memset(bytes, 0, size_bytes);
	VEC_EACH(segment, &image->segments)
		if (address - segment->address < segment->file_bytes)
			return pread(image->fd, bytes,
				     MIN(size_bytes,
					 segment->file_bytes - (address - segment->address)),
				     (off_t)(address - segment->address + segment->offset)) > 0;
	return false;
}

enum call_kind image_call_before(const struct image *image, uint64_t address, int32_t *distance)
{
	uint8_t code[CALL_BYTES];
	*distance = 0;
	if (!image->arch || !image_read(image, address - sizeof(code), code, sizeof(code)))
		return CALL_NONE;
	return image->arch == &arch_x86_64  ? x86_call_before(code, distance)
	       : image->arch == &arch_arm64 ? arm64_call_before(code, distance)
					    : arm_call_before(code, address, distance);
}

bool image_is_stub(const struct image *image, uint64_t address)
{
	VEC_EACH(stubs, &image->stubs)
		if (address >= stubs->start && address < stubs->end)
			return true;
	return false;
}

bool image_is_first_stub(const struct image *image, uint64_t address)
{
	return image->stubs.count && image->stubs.items[0].has_resolver &&
	       address - image->stubs.items[0].start <
		       (image->arch ? image->arch->first_stub_bytes : 0);
}

bool image_has_dwarf(const struct image *image)
{
	GElf_Shdr header;
	return image_section(image, ".debug_info", &header) ||
	       image_section(image, ".zdebug_info", &header);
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

Elf_Scn *image_section(const struct image *image, const char *name, GElf_Shdr *header)
{
	size_t names;
	if (elf_getshdrstrndx(image->elf, &names) != 0)
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
		const char *found = gelf_getshdr(section, header)
					    ? elf_strptr(image->elf, names, header->sh_name)
					    : NULL;
		if (found && header->sh_type != SHT_NOBITS && strcmp(found, name) == 0)
			return section;
	}
	return NULL;
}
