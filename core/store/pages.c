/* Allocates and frees the pages of an array that is indexed by id. */
#include "store/pages.h"

void *pages_insert(struct pages *pages, struct pool *pool, uint32_t id)
{
	while (pages->list.count <= id / PAGE_ITEMS) {
		if (!VEC_PUSH(&pages->list, NULL))
			return NULL;
		pool->bytes += sizeof(char *);
	}
	char **page = &pages->list.items[id / PAGE_ITEMS];
	if (!*page)
		*page = pool_alloc_spillable(pool, PAGE_ITEMS * pages->item_bytes);
	return pages_find(pages, id);
}

void pages_drop(struct pages *pages, struct pool *pool, uint64_t first, uint64_t end)
{
	for (size_t i = first / PAGE_ITEMS; i < MIN(end / PAGE_ITEMS, pages->list.count); i++) {
		pool_free(pool, pages->list.items[i], PAGE_ITEMS * pages->item_bytes);
		pages->list.items[i] = NULL;
	}
}

void pages_free(struct pages *pages, struct pool *pool)
{
	pages_drop(pages, pool, 0, pages_end(pages));
	VEC_FREE(&pages->list);
}
