/* Adds a draw's indices, and the used range of a vertex attribute, to a snapshot. */
#pragma once

#include "parts.h"

struct range {
	int64_t first, count;
};

struct array {
	size_t draw;
	const char *name;
	const char *type; /* as GL names it, such as "UNSIGNED_SHORT" */
	int components;
	size_t item_bytes;
	int location; /* -1 for indices */
	bool is_per_instance;
};

/* `bytes` starts at the range's first item, and is NULL if it could not be read. */
void arrays_write(struct snapshot *snapshot, const struct array *array, struct range range,
		  const char *bytes, size_t stride);
/*
 * Returns the range from the lowest index to the highest. If `restarts` is true, the largest
 * possible index starts a new strip and is no vertex.
 */
struct range arrays_write_indices(struct snapshot *snapshot, size_t draw, size_t item_bytes,
				  int64_t count, const char *bytes, bool restarts);
