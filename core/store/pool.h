/*
 * Counts a store's memory. A pool that spills puts what is past half its limit into a temporary
 * file and maps that, so readers see no difference and the kernel may drop the pages.
 */
#ifndef STORE_POOL_H
#define STORE_POOL_H

#include <stdatomic.h>

#include "base/util.h"
#include "base/vec.h"

struct pool {
	size_t limit_bytes;
	size_t bytes; /* on the heap */
	bool spills;
	int spill_error; /* why the file cannot grow */
	int fd;
	VEC(char *) segments;
	size_t spilled_bytes, file_bytes;
	atomic_uint reads;
};

void pool_init(struct pool *pool, size_t limit_bytes, bool spills);
void pool_close(struct pool *pool);

/* Zeroed heap memory, which is counted. */
void *pool_alloc(struct pool *pool, size_t size_bytes);
void *pool_resize(struct pool *pool, void *memory, size_t old_bytes, size_t new_bytes);
/* Makes heap memory smaller, which cannot fail. Returns its new address. */
void *pool_shrink(struct pool *pool, void *memory, size_t old_bytes, size_t new_bytes);
/* Takes memory from any of these functions. */
void pool_free(struct pool *pool, void *memory, size_t size_bytes);

/*
 * Grows the file ahead of need, so that about `size_bytes` can be spilled without waiting for the
 * disk. It touches nothing that readers use. [the thread that writes the store, without the lock]
 */
void pool_reserve(struct pool *pool, size_t size_bytes);
/* Zeroed memory in the file; NULL unless the pool spills and is half full. */
void *pool_alloc_spilled(struct pool *pool, size_t size_bytes);
/* Moves heap memory into the file if the pool is spilling, and returns the memory's address. */
void *pool_spill(struct pool *pool, void *memory, size_t size_bytes);
/* Call after reading a few kilobytes; now and then it unmaps the file's pages. [any thread] */
void pool_note_read(struct pool *pool);

#endif
