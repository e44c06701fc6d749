/* The function names of one ELF module, from every source that there is for it. */
#ifndef SYMBOLS_FUNCTIONS_H
#define SYMBOLS_FUNCTIONS_H

#include "binary/finder.h"
#include "binary/symbols.h"
#include "symbols/frame_kind.h"

/* Set the images, either of which may be NULL, and zero the rest. It closes them. */
struct functions {
	struct image *image, *debug;
	bool loaded;
	struct symbols symbols;
};

/* Appends a function's name and returns true; or else appends "module+0xSTART" or "[unknown]". */
bool functions_name(struct functions *functions, struct finder *finder, const char *path,
		    uint64_t address, struct buffer *out);
void functions_free(struct functions *functions);

#endif
