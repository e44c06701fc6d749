/* Reads source lines and inlined functions from one file's DWARF debug information. */
#pragma once

#include "binary/finder.h"

#define MOST_INLINED 64

/* One function at an address. The strings belong to the `struct lines`, and may be NULL. */
struct inlined {
	const char *name; /* the mangled name if the DWARF has one, or else the plain name */
	const char *folder, *file;
	int line;
};

struct lines;

/*
 * Returns NULL if the image has no usable DWARF. The image must stay open until lines_close. The
 * finder and `pid` are for finding a file that the DWARF shares with other files.
 */
struct lines *lines_open(const struct image *image, struct finder *finder, int32_t pid);
void lines_close(struct lines *lines);

/*
 * Fills `chain`, which has room for MOST_INLINED functions, from the real function to the innermost
 * inlined one. Returns how many there are.
 */
size_t lines_lookup(struct lines *lines, uint64_t address, struct inlined *chain);
