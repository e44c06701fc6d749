/*
 * An array that is indexed by id. It is divided into pages, so that ranges of ids can be missing or
 * can be freed. An item that was never set is zeroed.
 */
#pragma once

#include "store/pool.h"

#define PAGE_ITEMS 512U

struct pages {
	size_t item_bytes;
	VEC(char *) list;
};

/* Returns an item, or NULL if its page is missing. */
static inline void *pages_find(const struct pages *pages, uint32_t id)
{
	size_t index = id / PAGE_ITEMS;
	char *page = index < pages->list.count ? pages->list.items[index] : NULL;
	return page ? page + id % PAGE_ITEMS * pages->item_bytes : NULL;
}

/* Returns an item, and adds its page if necessary. Returns NULL if memory ran out. */
void *pages_insert(struct pages *pages, struct pool *pool, uint32_t id);
/* Frees the ids from `first` up to, but not including, `end`. Both lie on page boundaries. */
void pages_drop(struct pages *pages, struct pool *pool, uint64_t first, uint64_t end);
void pages_free(struct pages *pages, struct pool *pool);

/* Returns a bound: every id that is present is smaller. */
static inline uint64_t pages_end(const struct pages *pages)
{
	return (uint64_t)pages->list.count * PAGE_ITEMS;
}
