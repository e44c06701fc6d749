/*
 * Opens libdw on the DWARF sections of an image, whatever their compression: none, zlib, GNU's
 * older .zdebug sections, or zstd. libdw sees only unpacked copies of the sections that are asked
 * for. So it reads nothing else, and never follows a link to another file. [one thread for each]
 */
#pragma once

#include <elfutils/libdw.h>

#include "binary/dwarf_sections.h"

/* The members never change. */
struct dwarf_file {
	Dwarf *dwarf;
	struct dwarf_sections sections;
};

/* The image may be closed afterwards. The errors are those of dwarf_sections_read. */
int dwarf_file_open(const struct image *image, enum dwarf_purpose purpose, struct dwarf_file **out);
/*
 * Opens libdw on parts of sections that someone else owns, and frees later than the result. The
 * architecture is that of `like`.
 */
int dwarf_file_open_parts(const struct dwarf_file *like, const struct dwarf_sections *parts,
			  struct dwarf_file **out);
void dwarf_file_close(struct dwarf_file *file);

/*
 * Gives the root entry of the unit at *offset, which starts as 0, and advances to the next unit.
 * Returns false after the last one. A damaged unit gives a zeroed entry, and the later ones follow.
 */
bool dwarf_file_next_unit(const struct dwarf_file *file, Dwarf_Off *offset, Dwarf_Die *root);
