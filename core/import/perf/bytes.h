/* Takes fields from bytes that may be damaged. Past the end, `overrun` is set and fields are empty.
 */
#ifndef IMPORT_PERF_BYTES_H
#define IMPORT_PERF_BYTES_H

#include <stdbool.h>
#include <string.h>

#include "base/util.h"

struct bytes {
	const char *at;
	size_t left;
	bool overrun;
};

static inline struct bytes bytes_take(struct bytes *bytes, uint64_t count)
{
	if (bytes->overrun || count > bytes->left) {
		*bytes = (struct bytes){ "", 0, true };
		return *bytes;
	}
	bytes->at += count;
	bytes->left -= count;
	return (struct bytes){ bytes->at - count, count, false };
}

static inline uint64_t bytes_number(struct bytes *bytes, size_t width)
{
	uint64_t number = 0;
	struct bytes field = bytes_take(bytes, width);
	memcpy(&number, field.at, MIN(field.left, sizeof(number)));
	return number;
}

/* One that ends in NUL. */
static inline const char *bytes_text(struct bytes *bytes)
{
	return bytes_take(bytes, strnlen(bytes->at, bytes->left) + 1).at;
}

/* What follows its own length, which is `width` bytes wide. */
static inline struct bytes bytes_sized(struct bytes *bytes, size_t width)
{
	uint64_t count = bytes_number(bytes, width);
	return bytes_take(bytes, count);
}

static inline const char *bytes_sized_text(struct bytes *bytes)
{
	struct bytes field = bytes_sized(bytes, 4);
	return bytes_text(&field);
}

#endif
