/* An array indexed by id, in pages that can be missing or freed. Items start zeroed. */
#ifndef STORE_PAGES_H
#define STORE_PAGES_H

#include "store/pool.h"

#define PAGE_ITEMS 512U

struct pages {
	size_t item_bytes;
	VEC(char *) list;
};

/* NULL if the page is missing. */
static inline void *pages_find(const struct pages *pages, uint32_t id)
{
	char *page =
		id / PAGE_ITEMS < pages->list.count ? pages->list.items[id / PAGE_ITEMS] : NULL;
	return page ? page + id % PAGE_ITEMS * pages->item_bytes : NULL;
}

/* NULL if memory ran out. */
void *pages_insert(struct pages *pages, struct pool *pool, uint32_t id);
/* Frees the pages of the ids from `first` up to `end`, which lie on page boundaries. */
void pages_drop(struct pages *pages, struct pool *pool, uint32_t first, uint32_t end);
void pages_free(struct pages *pages, struct pool *pool);

/* No id from here on is present. */
static inline uint64_t pages_end(const struct pages *pages)
{
	return (uint64_t)pages->list.count * PAGE_ITEMS;
}

#endif
