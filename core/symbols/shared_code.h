/*
 * Finds the functions that share one piece of code, because the compiler or the linker has folded
 * identical functions into one. A symbol table does not tell those from the aliases of a single
 * function, such as malloc and __libc_malloc, so this judges by the names and the kinds of symbols.
 */
#pragma once

#include "base/map.h"
#include "binary/symbols.h"

/* The names are still mangled, and belong to the symbols. The best known one comes first. */
typedef VEC(const char *) sharer_list;

/* Which functions of a module may have been folded, among those whose names are not mangled. */
enum folding {
	FOLDS_NO_C,
	FOLDS_STATIC_C, /* gcc folds static functions by itself. */
	FOLDS_ANY_C,
};

/* Set the first two members, and zero the rest. */
struct shared_code {
	const struct symbols *symbols; /* loaded with keeps_aliases */
	enum folding folding;
	struct map lists; /* a symbol's start -> its sharer_list */
};

/* Judges by the tools that made a module. Either of its two images may be NULL. */
enum folding shared_code_folding(const char *path, const struct image *image,
				 const struct image *debug);

/* Returns the functions that share a symbol's code, or NULL if there is only one. */
const sharer_list *shared_code_find(struct shared_code *shared, const struct symbol *symbol);
void shared_code_free(struct shared_code *shared);

/* Appends "first [shared with second and 3 more]". The list must have at least two names. */
void sharers_describe(const sharer_list *sharers, struct buffer *out);
/* Returns the one function that a name from a call or from debug information means, or NULL. */
const char *sharers_find(const sharer_list *sharers, const char *name);
