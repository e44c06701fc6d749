/* Reads source lines and inlined functions from one module's DWARF debug information. */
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
 * Returns NULL if the image has no usable DWARF. The image may be closed afterwards. The finder and
 * the module's path must outlive the lines. Problems go to the finder's notes, here and in each
 * lookup. `pid` is a live process under whose root folder further files may lie, or 0.
 */
struct lines *lines_open(const struct image *image, const char *module_path, struct finder *finder,
			 int32_t pid);
void lines_close(struct lines *lines);

/*
 * Fills `chain`, which has room for MOST_INLINED functions, from the real function to the innermost
 * inlined one. Returns how many there are. It may read files.
 */
size_t lines_lookup(struct lines *lines, uint64_t address, struct inlined *chain);
/* Returns the name of the function that is called just before an address, or NULL. */
const char *lines_find_callee(struct lines *lines, uint64_t return_address);
/*
 * Whether it is certain that no compiled function has this name, as with an alias. The first call
 * reads every unit.
 */
bool lines_lack_function(struct lines *lines, const char *name);
