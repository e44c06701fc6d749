/*
 * A variant is our copy of a GL program, with edited shaders. It is in use only during a draw, so
 * the program never sees it, and the locations of the program's uniforms stay valid.
 */
#pragma once

#include "shaders.h"

struct swapped_program {
	GLuint own;
	const struct variant *variant; /* NULL if the program's own is in use */
};

/* If the program in use has edited shaders, uses its variant. The caller must use `own` again. */
struct swapped_program variants_swap_in(struct context *context);

struct variant {
	GLuint name; /* 0 if it did not link */
	uint64_t link;
	const struct edit *edits[MOST_SHADERS]; /* for each of the program's shaders, or NULL */
	size_t pair_count;
	uint64_t pairs[]; /* struct uniform_pair */
};
