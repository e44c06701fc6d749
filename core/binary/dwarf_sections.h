/* Reads the DWARF sections of an image into memory, and unpacks those that are compressed. */
#pragma once

#include "binary/image.h"

/* Only the sections that lanetop uses for a purpose are read. */
enum dwarf_purpose {
	DWARF_FRAMES,      /* .debug_frame, for dwarf_getcfi */
	DWARF_UNITS,       /* compilation units and their line tables */
	DWARF_SPLIT_UNITS, /* the sections of a .dwo file or a .dwp package */
};

enum dwarf_section {
	DEBUG_INFO,
	DEBUG_ABBREV,
	DEBUG_STR,
	DEBUG_STR_OFFSETS,
	DEBUG_RNGLISTS,
	DEBUG_RANGES,
	DEBUG_ADDR,
	DEBUG_LINE,
	DEBUG_LINE_STR,
	DEBUG_FRAME,
	DEBUG_CU_INDEX,
	DEBUG_SECTIONS
};

/* Some zeroes follow each section, since libdw reads a little past the end of a damaged one. */
#define DWARF_PADDING_BYTES 32

struct dwarf_contents {
	char *data;
	size_t size_bytes;
};

/* A section that is missing is empty. */
struct dwarf_sections {
	struct dwarf_contents of[DEBUG_SECTIONS];
	uint64_t stored_bytes; /* how much of the file they took */
};

/*
 * Fills zeroed sections, which the caller frees even after an error. Gives -ENOENT if the image has
 * none for this purpose, -EBADMSG for damage, -ENOTSUP for an unknown compression, and -EFBIG if
 * the sections claim to unpack to far more than DWARF ever does.
 */
int dwarf_sections_read(const struct image *image, enum dwarf_purpose purpose,
			struct dwarf_sections *sections);
void dwarf_sections_free(struct dwarf_sections *sections);

/* Returns the contents from an offset on, which are empty if the offset is past their end. */
struct dwarf_contents dwarf_contents_from(struct dwarf_contents contents, uint64_t offset);
/* Words one of the errors above, to follow the name of a file or "The debug information". */
const char *dwarf_describe_error(int err);
/* Returns a name such as ".debug_info". */
const char *dwarf_section_name(enum dwarf_section section);
/* The most memory that the debug information of one file may take: half of the machine's. */
uint64_t dwarf_memory_limit(void);
