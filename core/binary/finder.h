/* Finds a module's file, and the file with its debug information. It takes none that is of another
 * build. */
#ifndef BINARY_FINDER_H
#define BINARY_FINDER_H

#include "base/buffer.h"
#include "base/map.h"
#include "binary/image.h"

struct symbol_paths {
	const char *symfs;   /* a copy of the profiled machine's root; may be empty */
	const char *symdirs; /* folders of files under any names, separated by colons */
	bool debuginfod;     /* and only if DEBUGINFOD_URLS is set */
};

/* One thread's. Zero it, then set the paths, whose strings stay the caller's. */
struct finder {
	struct symbol_paths paths;
	bool indexed;
	struct map by_id; /* of what lies in the symdirs */
	struct buffer indexed_paths;
	struct buffer notes; /* each ends in NUL; the owner takes them */
};

/* The file that had this path and id, here or under `root`, which may be NULL. */
struct image *finder_open_module(struct finder *finder, const char *root, const char *path,
				 const char *id);
/* The separate debug file, also if the module's own file is gone. */
struct image *finder_open_debug(struct finder *finder, const char *root, const char *path,
				const char *id, const struct image *image);
/* The file that dwz has made of what several debug files share. */
struct image *finder_open_shared(struct finder *finder, const char *root, const char *path,
				 const char *id);
/* The symbols that a stripped file carries compressed. */
struct image *finder_open_mini_debug(struct finder *finder, const char *path,
				     const struct image *image);
void finder_note(struct finder *finder, const char *format, ...) PRINTF_LIKE(2);
void finder_free(struct finder *finder);

#endif
