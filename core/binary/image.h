/*
 * An image is an open ELF file, with its segments, build id and unwind table. The file is read and
 * not mapped, so that it cannot raise SIGBUS if someone truncates it. Unless a comment says
 * otherwise, an address is a link-time address, and an offset is a position in the file.
 * [one thread for each image]
 */
#pragma once

#include "binary/arch.h"
#include "binary/eh_frame.h"

#define IMAGE_ID_BYTES 65
#define NO_BIAS UINT64_MAX
#define STUB_SECTIONS 4

struct segment {
	uint64_t address, offset, file_bytes, memory_bytes;
	bool executable;
};

/* A section of the PLT, whose stubs jump to functions in other modules. */
struct stubs {
	uint64_t start, end;
};

/* The members describe the file, and never change once it is open. */
struct image {
	int fd;
	Elf *elf;
	const struct arch *arch; /* NULL for an architecture that lanetop does not know */
	VEC(struct segment) segments;
	uint64_t entry;
	char id[IMAGE_ID_BYTES]; /* the build id in hexadecimal, or "SIZE-MTIME" if there is none */
	struct stubs stubs[STUB_SECTIONS]; /* a section that the file lacks is empty */
	/* The first entry of a dynamic PLT is not a stub, but the code that calls the loader. */
	struct stubs loader_call;
	uint64_t got; /* A stub of 32-bit x86 finds its slot by an offset from this address. */
	struct eh_frame eh_frame;
	struct elf_section arm_index; /* .ARM.exidx */
};

/* The image keeps its own copy of the descriptor. */
int image_open(int fd, struct image **out);
/*
 * Opens "mini debug information": a small ELF file that Android and Fedora compress into the
 * .gnu_debugdata section of a stripped file. It holds symbols, and sometimes an unwind table.
 * Returns false if the section is damaged. Leaves *mini unchanged if there is no such section.
 */
bool image_open_mini_debug(const struct image *image, struct image **mini);
void image_close(struct image *image);

/* Finds a section that has contents, without reading them. `header` may be NULL. */
Elf_Scn *image_find_section(const struct image *image, const char *name, GElf_Shdr *header);
/* Reads a section. Its contents stay valid until the image is closed. */
struct elf_section image_read_section(const struct image *image, const char *name);
/* Finds ".debug_NAME", or ".zdebug_NAME", as an older form of compression calls it. */
Elf_Scn *image_find_debug_section(const struct image *image, const char *name, GElf_Shdr *header);
bool image_has_dwarf(const struct image *image);
/*
 * The dwz tool moves what several files' DWARF has in common into a shared file. Returns the path
 * of that file and fills its id, or returns NULL if the image needs none.
 */
const char *image_shared_link(const struct image *image, char *id);
/* Fills `path`, which has room for PATH_MAX, with the path at which the file was found. */
void image_read_path(const struct image *image, char *path);

bool image_address_of(const struct image *image, uint64_t offset, uint64_t *address);
bool image_offset_of(const struct image *image, uint64_t address, uint64_t *offset);
/* The bias turns an offset into an address. Gives NO_BIAS unless all the code has the same one. */
uint64_t image_bias(const struct image *image);
/* Bytes past the end of a segment are read as zeroes. */
bool image_read(const struct image *image, uint64_t address, void *bytes, size_t size_bytes);
bool image_is_stub(const struct image *image, uint64_t address);
/* Whether an instruction that only spin loops use lies within a few instructions of the address. */
bool image_is_near_pause(const struct image *image, uint64_t address);

/* Each `id` has room for IMAGE_ID_BYTES. This one returns false, unless `count` is above 0. */
bool image_format_id(const void *bytes, ssize_t count, char *id);
bool image_id_is_build_id(const char *id);
/* Returns whether this is an ELF file, and fills in its build id, or "" if it has none. */
bool image_identify(const char *path, char *id);
