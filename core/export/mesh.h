/* Writes the vertices and primitives of one draw in Wavefront's OBJ format. */
#pragma once

#include "views/graphics/snapshot.h"

/*
 * The parts of a draw's arrays. The index of one that the draw lacks is 0. They are told apart by
 * their names, and without a better one the first array of floats holds the positions.
 */
struct mesh {
	size_t indices, positions, normals, coordinates;
};

void mesh_add_array(struct mesh *mesh, const struct snapshot *snapshot, size_t index);
void mesh_write(FILE *out, const struct snapshot *snapshot, const struct mesh *mesh,
		const char *mode);
