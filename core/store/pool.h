/*
 * A pool allocates and counts a store's memory. A pool that spills starts to use a temporary file
 * once half of its limit is in use. The file is mapped, so readers see no difference, and the
 * kernel may drop its pages from memory.
 */
#pragma once

#include <stdatomic.h>

#include "base/vec.h"

/* Set `limit_bytes` and `spills`, set `fd` to -1, and leave the rest zeroed. */
struct pool {
	size_t limit_bytes;
	size_t bytes; /* how much is on the heap */
	bool spills;
	int spill_error; /* why the file cannot grow, or 0 */
	int fd;
	VEC(char *) segments;
	size_t spilled_bytes, file_bytes;
	atomic_uint reads;
};

void pool_close(struct pool *pool);

/* Allocates zeroed memory on the heap. */
void *pool_alloc(struct pool *pool, size_t size_bytes);
/* Works like realloc, for memory on the heap. Making memory smaller never fails. */
void *pool_resize(struct pool *pool, void *memory, size_t old_bytes, size_t new_bytes);
/* Accepts memory from any of the pool's functions. Memory in the file is not used again. */
void pool_free(struct pool *pool, void *memory, size_t size_bytes);

/*
 * Grows the file ahead of need, so that about `size_bytes` can be spilled without waiting for the
 * disk. It touches nothing that readers use. [the thread that writes the store, without the lock]
 */
void pool_reserve(struct pool *pool, size_t size_bytes);
/* Allocates zeroed memory: in the file if the pool is spilling, and otherwise on the heap. */
void *pool_alloc_spillable(struct pool *pool, size_t size_bytes);
/* Moves heap memory into the file if the pool is spilling, and returns the memory's address. */
void *pool_spill(struct pool *pool, void *memory, size_t size_bytes);
/*
 * Call this after reading a few kilobytes. Every so often it drops the file's pages from our
 * memory, so that a long scan does not make lanetop large. [any thread]
 */
void pool_note_read(struct pool *pool);
