/* Loads a file that another tool has written into a store. The format is told by the content. */
#pragma once

#include "binary/finder.h"
#include "recording/reader.h"

/*
 * Returns whether the file is in one of the known formats. That includes the variants that
 * import_load refuses, because it can then say what the file is.
 */
bool import_recognises(int fd);
/*
 * The caller frees the store. A part of the file that cannot be read becomes a note in the store,
 * and is not an error.
 */
int import_load(int fd, const char *path, const struct reader_options *options,
		const struct symbol_paths *paths, struct store **out, struct error *error);
