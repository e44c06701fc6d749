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
		*page = pool_alloc_spilled(pool, PAGE_ITEMS * pages->item_bytes);
	if (!*page)
		*page = pool_alloc(pool, PAGE_ITEMS * pages->item_bytes);
	return pages_find(pages, id);
}

static void drop_pages(struct pages *pages, struct pool *pool, size_t first, size_t end)
{
	for (size_t i = first; i < MIN(end, pages->list.count); i++) {
		pool_free(pool, pages->list.items[i], PAGE_ITEMS * pages->item_bytes);
		pages->list.items[i] = NULL;
	}
}

void pages_drop(struct pages *pages, struct pool *pool, uint32_t first, uint32_t end)
{
	drop_pages(pages, pool, first / PAGE_ITEMS, end / PAGE_ITEMS);
}

void pages_free(struct pages *pages, struct pool *pool)
{
	drop_pages(pages, pool, 0, SIZE_MAX);
	VEC_FREE(&pages->list);
}
