#include "stacks/image.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int read_segments(struct image *image)
{
	GElf_Ehdr file;
	size_t count;
	if (!gelf_getehdr(image->elf, &file) || elf_getphdrnum(image->elf, &count) != 0)
		return -ENOEXEC;
	image->entry = file.e_entry;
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

static void read_build_id(struct image *image)
{
	const void *bytes;
	ssize_t count = dwelf_elf_gnu_build_id(image->elf, &bytes);
	for (ssize_t i = 0; i < count && (size_t)i < sizeof(image->build_id) / 2; i++)
		snprintf(image->build_id + 2 * i, 3, "%02x", ((const unsigned char *)bytes)[i]);
}

int image_open(int fd, struct image **out)
{
	struct image *image = calloc(1, sizeof(*image));
	if (!image)
		return -ENOMEM;
	image->elf = elf_begin(fd, ELF_C_READ, NULL);
	int err = image->elf && elf_kind(image->elf) == ELF_K_ELF ? read_segments(image) : -ENOEXEC;
	if (!err)
		err = image_index_frames(image);
	if (err) {
		image_close(image);
		return err;
	}
	read_build_id(image);
	*out = image;
	return 0;
}

void image_close(struct image *image)
{
	if (!image)
		return;
	elf_end(image->elf);
	VEC_FREE(&image->segments);
	VEC_FREE(&image->index);
	free(image);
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
