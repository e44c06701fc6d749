/* Source lines and inlined functions, from one file's DWARF. */
#ifndef SYMBOLS_LINES_H
#define SYMBOLS_LINES_H

#include "binary/image.h"

#define MOST_INLINED 64

/* A function at an address. The strings are the DWARF's, and may be NULL. */
struct inlined {
	const char *name; /* as a symbol table would have it, if the DWARF says */
	const char *folder, *file;
	int line;
};

struct lines;

/* NULL if the image has no DWARF. The image must outlive it. */
struct lines *lines_open(const struct image *image);
void lines_close(struct lines *lines);

/* Whether dwz has moved a part to another file; nothing is found without it. `path` is PATH_MAX. */
bool lines_name_shared(const struct lines *lines, char *path, char *id);
/* Takes that file, or NULL, and will close it. False if it cannot be used. */
bool lines_take_shared(struct lines *lines, struct image *shared);
/* Fills `chain` from the innermost inlined function to the real one, and returns how many there
 * are. */
size_t lines_lookup(struct lines *lines, uint64_t address, struct inlined *chain);

#endif
