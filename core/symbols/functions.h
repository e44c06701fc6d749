/*
 * Names the functions of one ELF module from every source that it has: symbol tables, its debug
 * file, mini debug information, PLT stubs and Go's function table.
 */
#pragma once

#include "binary/analysis/analysis.h"
#include "binary/finder.h"
#include "binary/symbols.h"
#include "runtimes/go/golang.h"
#include "symbols/shared_code.h"

/*
 * Set the two images, either of which may be NULL, and zero the rest. functions_free closes them.
 */
struct functions {
	struct image *image, *debug;
	bool loaded;
	struct symbols symbols;
	struct shared_code shared;
	struct go_table go;
	struct analysis *analysis; /* opened when the start of a function is first looked for */
};

/* Reads the symbols, unless that has been done. Problems go to the finder's notes. */
void functions_load(struct functions *functions, struct finder *finder, const char *path);
/*
 * Loads the symbols, and appends the name of the function at a link-time address, or of those that
 * share its code. Returns false if there is none.
 */
bool functions_name(struct functions *functions, struct finder *finder, const char *path,
		    uint64_t address, struct buffer *out);
/*
 * For an address that functions_name could not name, appends "module+0xSTART" with the start of its
 * function, or else "[unknown]". `image` must be set.
 */
void functions_describe_unnamed(struct functions *functions, const char *path, uint64_t address,
				struct buffer *out);

struct extent {
	uint64_t start, end;
	bool end_is_limit; /* The function may end earlier. */
};

/* Finds the bounds of the function at an address, or gives zeroes. `image` must be set. */
struct extent functions_find_extent(struct functions *functions, struct finder *finder,
				    const char *path, uint64_t address);
void functions_free(struct functions *functions);
