/* Keeps the source code of each GL program's shaders. [any thread] */
#pragma once

#include "context.h"
#include "frames/helper/replacements.h"

#define MOST_SHADERS 16 /* in one program */

struct shader {
	GLenum stage;
	struct shader_id id;
	const char *source; /* It is never freed. */
};

struct program_shaders {
	uint64_t link; /* changes whenever a program of this name is linked */
	size_t count;
	struct shader all[MOST_SHADERS];
};

/* There are none if the program was loaded as a binary. */
struct program_shaders shaders_of(const struct context *context, GLuint program);
const char *name_of_stage(GLenum stage);
