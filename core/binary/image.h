/*
 * An open ELF file: its segments, build id and unwind table. It is read, not mapped, so that a
 * file that is cut short under us cannot raise SIGBUS. One thread uses an image.
 */
#ifndef BINARY_IMAGE_H
#define BINARY_IMAGE_H

#include <elfutils/libdw.h>
#include <gelf.h>

#include "base/util.h"
#include "base/vec.h"
#include "binary/arch.h"

#define IMAGE_ID_BYTES 65
/* The loader's entry code has no unwind entry, and is no longer than this. */
#define ENTRY_CODE_BYTES 96
#define ARM_ENTRY_CODE_BYTES 48
#define NO_BIAS UINT64_MAX

struct segment {
	uint64_t address, offset, file_bytes, memory_bytes;
	bool executable;
};

/* A section of the PLT. */
struct stubs {
	uint64_t start, end;
	bool has_resolver; /* its first entry is no stub */
};

/* An entry of .eh_frame_hdr's table. Both are relative to the image's index_base. */
struct fde_entry {
	int32_t start, fde;
};

struct image {
	int fd;
	Elf *elf;
	const struct arch *arch; /* or NULL */
	VEC(struct segment) segments;
	uint64_t entry;
	char id[IMAGE_ID_BYTES]; /* the build id in hexadecimal; without one, "SIZE-MTIME" */
	VEC(struct stubs) stubs;
	const Elf_Data *go_table;
	uint64_t go_text;
	Elf_Data *eh_frame;
	uint64_t eh_frame_address;
	uint64_t index_base;
	VEC(struct fde_entry) index;
	const Elf_Data *arm_index; /* .ARM.exidx */
	uint64_t arm_index_address;
};

/* The descriptor stays the caller's. */
int image_open(int fd, struct image **out);
void image_close(struct image *image);

/* The link-time address of the code at a file offset. */
bool image_address_of(const struct image *image, uint64_t offset, uint64_t *address);
Elf_Scn *image_section(const struct image *image, const char *name, GElf_Shdr *header);

/* The bias that holds for all its code, or NO_BIAS. */
uint64_t image_bias(const struct image *image);
/* Code past a segment's end reads as zeroes. */
bool image_read(const struct image *image, uint64_t address, void *bytes, size_t size_bytes);
/* What lies before a return address. A direct call's target is that address plus *distance. */
enum call_kind image_call_before(const struct image *image, uint64_t address, int32_t *distance);
bool image_is_stub(const struct image *image, uint64_t address);
bool image_is_first_stub(const struct image *image, uint64_t address);
bool image_has_dwarf(const struct image *image);
void image_format_id(const void *bytes, size_t count, char *id);
bool image_id_is_build_id(const char *id);
bool image_read_build_id(const char *path, char *id);

/* eh_frame.c */
/* Whether an unwind entry starts after `after`, and no later than `address`. */
bool image_has_fde_between(const struct image *image, uint64_t after, uint64_t address);
int image_index_frames(struct image *image);
/* The unwind entry that covers an address, and the bounds of its function; NULL if none does. */
const struct fde_entry *image_find_fde(const struct image *image, uint64_t address, uint64_t *start,
				       uint64_t *end);

#endif
