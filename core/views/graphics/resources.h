/* The view resources: the uniforms, descriptors, state, counters and first vertices of each draw.
 */
#pragma once

#include "views/graphics/snapshot.h"

/* A value belongs either to one draw, or to all the draws of a program. */
struct resource_row {
	int64_t frame, draw, program;
	const char *kind, *name, *value;
};

/* Fills a zeroed table with the values of one draw and its program, or with all if `draw` is 0. */
void resources_list(const struct snapshot *snapshot, int64_t draw, int64_t program,
		    struct table *table);
