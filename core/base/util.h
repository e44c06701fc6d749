/* Small macros that every folder uses. */
#ifndef BASE_UTIL_H
#define BASE_UTIL_H

#include <stddef.h>
#include <stdint.h>
#include <sys/param.h> /* MIN, MAX */

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CLAMP(value, low, high) MAX(low, MIN(value, high))
#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

#define US ((int64_t)1000)
#define MS (1000 * US)
#define SECOND (1000 * MS)
#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

/* Compares two numbers for qsort, and gives -1, 0 or 1. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static inline uint64_t pair_key(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

#endif
