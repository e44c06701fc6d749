/* Adds the indices and vertex attributes of a draw call to a snapshot. */
#pragma once

#include "context.h"

/* What is known about a draw call. The code relies on the order of these kinds. */
enum draw_kind {
	DRAW_NO_PROGRAM,
	DRAW_NO_MODE,
	DRAW_UNCOUNTED,
	DRAW_ARRAYS,
	DRAW_MANY_ARRAYS,
	DRAW_ELEMENTS,
	DRAW_MANY_ELEMENTS
};

struct draw {
	const char *call;
	enum draw_kind kind;
	GLenum mode;
	int64_t count, instances;
	int64_t first; /* the first vertex, or the number that is added to each index */
	GLenum index_type;
	const void *indices;
	int64_t first_instance;
};

/* Also adds the number of vertices to the draw's line, if the draw has indices. */
void geometry_write(struct context *context, GLint program, const struct draw *draw);
