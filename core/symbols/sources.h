/*
 * What is looked up only when viewing, wherever the files are by then: source lines, inlined
 * functions, and names that the run itself could not find. [any thread]
 */
#ifndef SYMBOLS_SOURCES_H
#define SYMBOLS_SOURCES_H

#include "binary/finder.h"
#include "symbols/frame_kind.h"

struct sources;

struct code_ref {
	const char *path, *id; /* the module's */
	uint64_t offset;
	uint64_t bias; /* from an offset to a link-time address, or NO_BIAS */
	bool unnamed;
	int32_t pid; /* of a live process in whose root the file may lie, or 0 */
};

/* Its strings last as long as the sources do. */
struct source_site {
	const char *name; /* NULL leaves the recorded one */
	const char *file;
	int line;
	struct frame_traits traits; /* set only together with `name` */
};

struct source_sites {
	size_t count; /* from the innermost inlined function to the real one; 0 if nothing is known
		       */
	struct source_site items[];
};

enum effort {
	EFFORT_NONE,  /* only what has been looked up before; it never waits */
	EFFORT_CHEAP, /* leaves large debug information unopened */
	EFFORT_FULL,
};

/* With `waits`, a lookup waits for a download. It copies the paths. */
int sources_new(const struct symbol_paths *paths, bool demangle, bool waits, struct sources **out);
void sources_free(struct sources *sources);
void sources_set_symdirs(struct sources *sources, const char *symdirs);
/* Valid as long as the sources. */
const char *sources_symdirs(struct sources *sources);
/* Changes when a lookup may give another answer than before. */
unsigned sources_generation(struct sources *sources);

/* Never NULL. */
const struct source_sites *sources_lookup(struct sources *sources, const struct code_ref *code,
					  enum effort effort);
void sources_visit_notes(struct sources *sources, void (*visit)(void *user, const char *note),
			 void *user);
/* Reads a source file: from under the symbol paths, or else from its own path. */
int sources_read_file(struct sources *sources, const char *path, struct buffer *out);

#endif
