/*
 * Supplies what is looked up only when a run is viewed, from wherever the files are by then: source
 * lines, inlined functions, source text, instructions, and names that the run itself could not
 * find.
 *
 * A query holds the store's lock, so it must not read files. The sources_find functions therefore
 * answer only from memory, and write down what they lack in the caller's `struct source_misses`.
 * The caller releases the store's lock, calls sources_load, and may then run the query again.
 * [any thread]
 */
#pragma once

#include <stdatomic.h>

#include "binary/finder.h"
#include "symbols/frame_kind.h"

struct listing;
struct sources;

/* A place in a module's code. */
struct code_ref {
	const char *path, *id; /* the module's path and build id */
	uint64_t offset;
	uint64_t bias;     /* added to an offset, this gives a link-time address; or NO_BIAS */
	bool unnamed;      /* the run found no name for this place */
	bool was_searched; /* this process has found no name in the module's own file */
	int32_t pid;       /* a live process under whose root folder the file may lie, or 0 */
	bool is_shared;    /* the run found several functions that share this code */
	bool wants_callee; /* the place is a call, which leads to shared code */
	bool wants_spin;   /* many samples fall here, so it matters whether this is a spin loop */
	const char *called_as; /* for shared code, the caller's `callee`; or NULL */
	uint64_t module_hash;  /* what sources_hash_module gives for the path and the id */
};

/* The kernel, the vDSO and generated code are in no file. */
static inline bool code_is_in_file(const struct code_ref *code)
{
	return code->path[0] == '/' && code->id[0];
}

/* A query asks about thousands of places in a module, and need hash its path only once. */
uint64_t sources_hash_module(const char *path, const char *id);

/* One function at a place in the code. The strings stay valid until sources_free. */
struct source_site {
	const char *name; /* NULL means that the recorded name stands */
	const char *file;
	int line;
	struct frame_traits traits; /* set only together with `name` */
};

/* The innermost inlined function comes first, and the real function last. */
struct source_sites {
	size_t count; /* 0 if nothing is known */
	bool spins;   /* the place is in a spin loop, if that was asked for */
	const char
		*callee; /* the function that is called here, if that was asked for and is known */
	struct source_site items[];
};

/* How much work an answer is worth. */
enum effort {
	EFFORT_NONE,  /* use only what is loaded already, and never record a miss */
	EFFORT_CHEAP, /* leave large debug information unopened */
	EFFORT_FULL,
};

/*
 * What one run of a query has asked for and not got. It also holds the source files that were read
 * for that query. A zeroed one is empty. Only `count` is for the caller. [one thread]
 */
struct source_misses {
	size_t count; /* how many misses were recorded since the last sources_load */
	VEC(struct missed_code) code;
	struct code_ref kept; /* the module of the last miss, with strings that last */
	VEC(struct missed_file) files;
	size_t files_loaded; /* how many of the files sources_load has tried to read */
};

/*
 * Copies the paths. With `waits`, sources_load waits for a download. Without it the download goes
 * on in the background, and changes the generation when it ends.
 */
int sources_new(const struct symbol_paths *paths, bool demangle, bool waits, struct sources **out);
void sources_free(struct sources *sources);
void sources_set_symdirs(struct sources *sources, const char *symdirs);
/* The text stays valid until sources_free. */
const char *sources_symdirs(struct sources *sources);
/* A number that changes when files have become available, so that earlier answers are stale. */
unsigned sources_generation(struct sources *sources);

/* These five never read a file, and never wait for a thread that does. */
/* Never returns NULL. `misses` may be NULL, and then nothing is recorded. */
const struct source_sites *sources_find(struct sources *sources, const struct code_ref *code,
					enum effort effort, struct source_misses *misses);
/*
 * The instructions of the function that holds the code, each with its sites. They stay valid until
 * sources_free. Returns NULL if they are not read yet, or if the code is in no file.
 */
const struct listing *sources_find_listing(struct sources *sources, const struct code_ref *code,
					   struct source_misses *misses);
/* A source file's text, which belongs to `misses`. NULL if it is not read yet, or cannot be. */
const char *sources_find_file(struct sources *sources, const char *path,
			      struct source_misses *misses);
/*
 * If the code's module is stripped and has no debug file, returns a sentence that says so, and how
 * to get its names. Otherwise, or if that is not known yet, returns NULL.
 */
const char *sources_find_advice(struct sources *sources, const struct code_ref *code,
				struct source_misses *misses);
/* Gives each problem that loading has met. `visit` must not call into the sources. */
void sources_visit_notes(struct sources *sources, void (*visit)(void *user, const char *note),
			 void *user);

/*
 * Loads what was missed, which can take seconds. Do not hold the store's lock. It stops early once
 * *cancel is true; `cancel` may be NULL.
 */
void sources_load(struct sources *sources, struct source_misses *misses, const atomic_bool *cancel);
void source_misses_free(struct source_misses *misses);
