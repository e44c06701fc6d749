/* The standard C headers and the small macros that nearly every file uses. */
#pragma once

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h> /* MIN, MAX */

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CLAMP(value, low, high) MAX(low, MIN(value, high))
#define CACHE_LINE_BYTES 64
#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

#define US ((int64_t)1000)
#define MS (1000 * US)
#define SECOND (1000 * MS)
#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

/* Compares two numbers for qsort, and gives -1, 0 or 1. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/*
 * Calls `release` with a variable's address when the variable goes out of scope:
 *
 *   SCOPED(buffer_free) struct buffer text = { 0 };
 *
 * The variable must be initialised where it is declared, and no goto may jump over it.
 */
#define SCOPED(release) __attribute__((cleanup(release)))
/* For a pointer from malloc(). To keep the memory after all, set the variable to NULL. */
#define SCOPED_FREE SCOPED(scoped_free)

static inline void scoped_free(void *pointer_variable)
{
	void *pointer;
	__builtin_memcpy(&pointer, pointer_variable, sizeof(pointer));
	free(pointer);
}

/*
 * Binary search. `condition` is an expression in `index`. It must be true for the first few of the
 * indices from 0 to count - 1, and false for all the others. Gives the first index for which it is
 * false, or `count`. So BISECT(i, count, items[i] <= key) is the number of items up to the key.
 */
#define BISECT(index, count, condition)                       \
	({                                                    \
		size_t low_ = 0;                              \
		for (size_t high_ = (count); low_ < high_;) { \
			size_t index = (low_ + high_) / 2;    \
			if (condition)                        \
				low_ = (index) + 1;           \
			else                                  \
				high_ = (index);              \
		}                                             \
		low_;                                         \
	})

/* Allocates a struct with the given members, and the others zero. Gives NULL if memory ran out. */
#define NEW(type, ...) ((type *)copy_new(&(type){ __VA_ARGS__ }, sizeof(type)))

static inline void *copy_new(const void *from, size_t size_bytes)
{
	void *copy = malloc(size_bytes);
	return copy ? memcpy(copy, from, size_bytes) : NULL;
}

static inline uint64_t pair_key(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

/* Has the CPU fetch some memory into its cache. The address need not be valid. */
static inline void prefetch(const void *start, size_t size_bytes)
{
	for (size_t at = 0; at < size_bytes; at += CACHE_LINE_BYTES)
		__builtin_prefetch((const void *)((uintptr_t)start + at));
}
