/* Loads a perf.data of perf or Simpleperf into a store. What cannot be read becomes a note. */
#ifndef IMPORT_PERF_IMPORT_H
#define IMPORT_PERF_IMPORT_H

#include "binary/finder.h"
#include "recording/reader.h"

/* Also true for their kinds of file that are refused by name. */
bool import_recognises(int fd);
/* The caller frees the store. */
int import_load(int fd, const char *path, const struct reader_options *options,
		const struct symbol_paths *paths, struct store **out, struct error *error);

#endif
