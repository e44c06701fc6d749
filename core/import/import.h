/* Loads a recording, or a file that another tool has written. The format is told by the content. */
#pragma once

#include "binary/finder.h"
#include "recording/reader.h"

/*
 * The path "-" is the standard input. The caller frees the store. A part of the file that cannot be
 * read becomes a note in the store, and is not an error.
 */
int import_open(const char *path, const struct reader_options *options,
		const struct symbol_paths *paths, struct store **out, struct error *error);
/* The same for a regular file that is open already. `path` is only for messages. */
int import_load(int fd, const char *path, const struct reader_options *options,
		const struct symbol_paths *paths, struct store **out, struct error *error);
