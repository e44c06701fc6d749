/*
 * The views of a snapshot: draws, shaders, textures and arrays. Each has a row for every part of
 * one kind.
 */
#pragma once

#include "views/views.h"

/*
 * Each view sets only the members that it has columns for. They are named like the parts' fields.
 */
struct snapshot_row {
	int64_t frame, draw, program, texture, array;
	int64_t vertices, indices, instances, framebuffer, gpu_ns, vertex_invocations,
		fragment_invocations;
	int64_t width, height, levels, components, first, count;
	const char *call, *mode, *textures, *stage, *source, *target, *format, *name, *type;
};
