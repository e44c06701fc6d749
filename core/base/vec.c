/* The functions behind the VEC macros. */
#include "base/vec.h"

bool vec_grow(void *items_pointer, size_t *capacity, size_t needed, size_t item_bytes)
{
	size_t grown = MAX(needed, *capacity + *capacity / 2 + 1);

	void *items;
	memcpy(&items, items_pointer, sizeof(items));
	items = reallocarray(items, grown, item_bytes);
	if (!items)
		return false;
	memcpy(items_pointer, &items, sizeof(items));
	*capacity = grown;
	return true;
}

void vec_remove(void *items, size_t *count, size_t at, size_t n, size_t item_bytes)
{
	if (!n)
		return;
	char *hole = (char *)items + at * item_bytes;
	memmove(hole, hole + n * item_bytes, (*count - at - n) * item_bytes);
	*count -= n;
}

void vec_sort(void *items, size_t count, size_t item_bytes,
	      int (*compare)(const void *, const void *))
{
	if (count > 1)
		qsort(items, count, item_bytes, compare);
}

void vec_free(void *items)
{
	free(items);
}

void *array_new(size_t count, size_t item_bytes)
{
	return calloc(MAX(count, 1), item_bytes);
}
