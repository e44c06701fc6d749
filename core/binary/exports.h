/* Finds symbols by their names. [one thread for each image] */
#pragma once

#include "binary/symbols.h"

/*
 * Adds the symbols that the file defines and exports, and whose names match `patterns` (see
 * pattern.h). With `also_private`, a pattern that no exported symbol matches is also looked for
 * among the others, which takes much longer. The table is left unsorted.
 */
void exports_load(const struct image *image, const char *patterns, bool also_private,
		  struct symbols *found);
/* Returns the first symbol whose name matches, or NULL. */
const struct symbol *exports_find(const struct symbols *symbols, const char *patterns);
/*
 * Appends the names that the file exports or imports, each ending in NUL. A search of these rules
 * most files out, and is much faster than exports_load.
 */
void exports_read_names(const struct image *image, struct buffer *names);
