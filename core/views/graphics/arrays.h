/* Decodes the indices and vertex attributes in a snapshot. */
#pragma once

#include "views/graphics/pixels.h"

struct array {
	size_t count; /* 0 if the snapshot lacks the values, or their type is not known */
	unsigned components;
	struct channel first; /* the first component of an item */
	struct buffer bytes;
};

struct array array_read(const struct snapshot *snapshot, size_t index);
double array_value(const struct array *array, size_t item, unsigned component);

static inline void array_free(struct array *array)
{
	buffer_free(&array->bytes);
}
