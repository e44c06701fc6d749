/*
 * Reads fields, one after another, from bytes that may be damaged. A read past the end sets
 * `overrun` and gives an empty field, so a caller needs to check only once, after the last field.
 */
#pragma once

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

static inline bool bytes_start_with(struct bytes bytes, const char *text)
{
	return bytes.left >= strlen(text) && memcmp(bytes.at, text, strlen(text)) == 0;
}

/* Takes a little-endian number that is `width` bytes wide. */
static inline uint64_t bytes_number(struct bytes *bytes, size_t width)
{
	uint64_t number = 0;
	struct bytes field = bytes_take(bytes, width);
	if (!field.overrun)
		memcpy(&number, field.at, MIN(width, sizeof(number)));
	return number;
}

/* Takes an unsigned number in DWARF's LEB128 encoding. Bits beyond the 64th are dropped. */
static inline uint64_t bytes_leb128(struct bytes *bytes)
{
	uint64_t number = 0;
	for (uint64_t shift = 0, byte = 0x80; byte & 0x80; shift += 7) {
		byte = bytes_number(bytes, 1);
		number |= shift < 64 ? (byte & 0x7f) << shift : 0;
	}
	return number;
}

/* Takes a text that ends in NUL. */
static inline const char *bytes_text(struct bytes *bytes)
{
	return bytes_take(bytes, strnlen(bytes->at, bytes->left) + 1).at;
}

/* Takes a length that is `width` bytes wide, and then returns that many bytes. */
static inline struct bytes bytes_sized(struct bytes *bytes, size_t width)
{
	return bytes_take(bytes, bytes_number(bytes, width));
}
