/*
 * Names the functions of one ELF module from every source that it has: symbol tables, its debug
 * file, mini debug information, PLT stubs and Go's function table.
 */
#pragma once

#include "binary/finder.h"
#include "binary/symbols.h"
#include "runtimes/go/golang.h"

/*
 * Set the two images, either of which may be NULL, and zero the rest. functions_free closes them.
 */
struct functions {
	struct image *image, *debug;
	bool loaded;
	struct symbols symbols;
	struct go_table go;
};

/*
 * Appends the name of the function at a link-time address, and returns true. If there is none,
 * appends "module+0xSTART" or "[unknown]", and returns false. Problems go to the finder's notes.
 */
bool functions_name(struct functions *functions, struct finder *finder, const char *path,
		    uint64_t address, struct buffer *out);
void functions_free(struct functions *functions);
