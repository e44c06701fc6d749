/* Reads the uniforms of a GL program: for a snapshot, or to give them to an edited copy. */
#pragma once

#include "context.h"

void uniforms_write(struct context *context, GLuint program);

/* One uniform, or one element of an array, that two programs both have. */
struct uniform_pair {
	GLint from, to;
	const struct uniform_type *type;
	void *setter;
};

/* Appends a struct uniform_pair for each. */
void uniforms_pair(struct context *context, GLuint from, GLuint to, struct buffer *pairs);
/* Copies the values, and the bindings of the blocks. The program `to` must be in use. */
void uniforms_copy(struct context *context, GLuint from, GLuint to,
		   const struct uniform_pair *pairs, size_t count);
