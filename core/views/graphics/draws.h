/*
 * The views of a snapshot: draws, shaders, textures and arrays each have a row for every part of
 * one kind, and snapshot_passes adds up the draws.
 */
#pragma once

#include "views/graphics/operations.h"
#include "views/views.h"

/*
 * Each view sets only the members that it has columns for. They are named like the parts' fields.
 */
struct snapshot_row {
	int64_t frame, draw, program, texture, array, pass, draws, replaced;
	int64_t vertices, indices, instances, framebuffer, gpu_ns, vertex_invocations,
		fragment_invocations;
	int64_t width, height, levels, components, first, count;
	const char *call, *mode, *textures, *stage, *source, *target, *format, *name, *type, *api,
		*id;
	struct operations operations, per_vertex, per_fragment;
	const void *spirv; /* a shader's code, if it has to be translated into `source` */
	size_t spirv_bytes;
};
