/*
 * An open ELF file: its segments, build id and unwind table. It is read, not mapped, so that a
 * file that is cut short under us cannot raise SIGBUS. One thread uses an image.
 */
#ifndef STACKS_IMAGE_H
#define STACKS_IMAGE_H

#include <elfutils/libdw.h>
#include <gelf.h>

#include "base/util.h"
#include "base/vec.h"

struct segment {
	uint64_t address, offset, file_bytes, memory_bytes;
	bool executable;
};

/* An entry of .eh_frame_hdr's table. Both are relative to the image's index_base. */
struct fde_entry {
	int32_t start, fde;
};

struct image {
	Elf *elf;
	VEC(struct segment) segments;
	uint64_t entry;
	char build_id[65]; /* hexadecimal */
	Elf_Data *eh_frame;
	uint64_t eh_frame_address;
	uint64_t index_base;
	VEC(struct fde_entry) index;
};

/* The descriptor stays the caller's, and must outlive the image. */
int image_open(int fd, struct image **out);
void image_close(struct image *image);

/* The link-time address of the code at a file offset. */
bool image_address_of(const struct image *image, uint64_t offset, uint64_t *address);
Elf_Scn *image_section(const struct image *image, const char *name, GElf_Shdr *header);

/* eh_frame.c */
int image_index_frames(struct image *image);
/* The unwind entry that covers an address, and the bounds of its function; NULL if none does. */
const struct fde_entry *image_find_fde(const struct image *image, uint64_t address, uint64_t *start,
				       uint64_t *end);

#endif
