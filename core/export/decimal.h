/* Spells whole numbers, several times as fast as printf. An export can have tens of millions. */
#pragma once

#include <endian.h>

#include "base/util.h"

/* The room that any number needs. Bytes after a number's end may be overwritten within it. */
#define DECIMAL_BYTES 20

/* Puts the last `digits` of the four digits of a number below 10,000, and returns their end. */
static inline char *decimal_put_group(char *out, uint32_t number, int digits)
{
	uint32_t pairs = number / 100 | number % 100 << 16;
	/*
	 * Below 100, multiplying by 103 / 1024 divides by 10. This does it for both pairs at once.
	 */
	uint32_t tens = pairs * 103 >> 10 & 0x000f000f;
	uint32_t text = tens | (pairs - tens * 10) << 8 | 0x30303030;
	text = htole32(text >> 8 * (4 - digits));
	memcpy(out, &text, sizeof(text));
	return out + digits;
}

/* Puts the digits of a number at `out`, and returns their end. */
static inline char *decimal_put(char *out, uint64_t number)
{
	uint32_t groups[DECIMAL_BYTES / 4];
	int count = 0;
	for (; number >= 10000; number /= 10000)
		groups[count++] = (uint32_t)(number % 10000);
	int digits = 1 + (number >= 10) + (number >= 100) + (number >= 1000);
	out = decimal_put_group(out, (uint32_t)number, digits);
	while (count)
		out = decimal_put_group(out, groups[--count], 4);
	return out;
}
