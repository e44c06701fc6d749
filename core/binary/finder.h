/*
 * Finds the files that belong to a module: the module itself, its debug information, and its source
 * code. A file from another build of the module is never accepted.
 */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "binary/fetcher.h"
#include "binary/image.h"

#define DEBUG_ROOT "/usr/lib/debug"

struct symbol_paths {
	const char *symfs;   /* a copy of the profiled machine's root folder; may be empty */
	const char *symdirs; /* folders, separated by colons, whose files may have any names */
	bool debuginfod;     /* allows downloads, if DEBUGINFOD_URLS is set as well */
};

/* Zero it, and then set the paths. Their strings remain the caller's. [one thread] */
struct finder {
	struct symbol_paths paths;
	struct fetcher *fetcher; /* if this is set, missing debug files are downloaded */
	struct buffer notes;     /* problems for the owner to report; each one ends in NUL */

	/* The files in the symdirs, by build id, or by name if they have none. */
	bool indexed;
	struct map by_key;
	struct buffer indexed_paths;
};

/*
 * Opens the module that had this path and build id. If `pid` is not 0, the root folder of that
 * process is searched too, which finds files inside a container. The caller closes the image.
 */
struct image *finder_open_module(struct finder *finder, int32_t pid, const char *path,
				 const char *id);
/* Opens a module's separate debug file. `image` is the module, or NULL if that is gone. */
struct image *finder_open_debug(struct finder *finder, int32_t pid, const char *path,
				const char *id, const struct image *image);
/* Opens the file into which the dwz tool has moved what several debug files have in common. */
struct image *finder_open_shared(struct finder *finder, int32_t pid, const char *path,
				 const char *id);

/* Returns true if the file at this path is the right one. */
typedef bool finder_attempt(void *user, const char *path);
/*
 * Offers the files in the symdirs that have this build id, or that have this name and no build id,
 * until one is taken.
 */
bool finder_offer_indexed(struct finder *finder, const char *key, finder_attempt *attempt,
			  void *user);
/* Lists the files in the symdirs, unless an earlier search has done so. */
void finder_index_symdirs(struct finder *finder);

/* Reads a source file from under the symbol paths or from its own path, or leaves `out` empty. */
void finder_read_source(const struct finder *finder, const char *path, struct buffer *out);

void finder_note(struct finder *finder, const char *format, ...) PRINTF_LIKE(2);
void finder_free(struct finder *finder);
