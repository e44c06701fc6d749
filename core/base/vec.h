/* Growing arrays. A zeroed VEC is empty. Adding an item may move all the items in memory. */
#pragma once

#include "base/util.h"

#define VEC(type)                       \
	struct {                        \
		type *items;            \
		size_t count, capacity; \
	}

#define VEC_ITEM_BYTES(v) sizeof(__typeof__(*(v)->items))

/* Makes room for `more` further items. Gives false if memory ran out. */
#define VEC_RESERVE(v, more)                             \
	((v)->capacity - (v)->count >= (size_t)(more) || \
	 vec_grow(&(v)->items, &(v)->capacity, (v)->count + (more), VEC_ITEM_BYTES(v)))

/* Appends a value. Gives false if memory ran out. */
#define VEC_PUSH(v, ...) \
	(VEC_RESERVE(v, 1) ? ((v)->items[(v)->count++] = (__VA_ARGS__), true) : false)

/* Appends `n` items. Gives false if memory ran out. */
#define VEC_APPEND(v, from, n) \
	(!(n) ||               \
	 (VEC_RESERVE(v, n) && \
	  (memcpy((v)->items + (v)->count, from, (n)*VEC_ITEM_BYTES(v)), (v)->count += (n))))

#define VEC_EACH(item, v)                                  \
	for (__typeof__(*(v)->items) *(item) = (v)->items; \
	     (item) && (item) < (v)->items + (v)->count; (item)++)

/* Keeps the items for which the condition holds, in their order. `item` points to each in turn. */
#define VEC_KEEP_IF(item, v, condition)                        \
	do {                                                   \
		size_t kept_ = 0;                              \
		VEC_EACH(item, v)                              \
			if (condition)                         \
				(v)->items[kept_++] = *(item); \
		(v)->count = kept_;                            \
	} while (0)

#define VEC_LAST(v) (&(v)->items[(v)->count - 1])
#define VEC_BYTES(v) ((v)->capacity * VEC_ITEM_BYTES(v))

/* Removes `n` items at index `at`, keeping the order. */
#define VEC_REMOVE(v, at, n) vec_remove((v)->items, &(v)->count, at, n, VEC_ITEM_BYTES(v))
#define VEC_SORT(v, compare) vec_sort((v)->items, (v)->count, VEC_ITEM_BYTES(v), compare)
#define VEC_FREE(v) (vec_free((v)->items), (v)->items = NULL, (v)->count = (v)->capacity = 0)
/*
 * Frees a VEC variable when it goes out of scope. This works because `items` is the first member.
 */
#define SCOPED_VEC SCOPED_FREE

bool vec_grow(void *items_pointer, size_t *capacity, size_t needed, size_t item_bytes);
void vec_remove(void *items, size_t *count, size_t at, size_t n, size_t item_bytes);
void vec_sort(void *items, size_t count, size_t item_bytes,
	      int (*compare)(const void *, const void *));
void vec_free(void *items);
/*
 * Works like calloc, but also succeeds for a count of 0. Use it for a SCOPED_FREE variable: clang's
 * analyser does not know the cleanup attribute, and reports a leak wherever it can see the malloc.
 */
void *array_new(size_t count, size_t item_bytes);
