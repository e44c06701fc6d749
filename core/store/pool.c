/* Allocates a store's memory on the heap or in the spill file, and keeps count of it. */
#include "store/pool.h"

#include <sys/mman.h>

#include "base/system.h"

#define SEGMENT_BYTES (2 * MIB)
#define HEAP_OVERHEAD_BYTES 16

void pool_close(struct pool *pool)
{
	VEC_EACH(segment, &pool->segments)
		munmap(*segment, SEGMENT_BYTES);
	VEC_FREE(&pool->segments);
	file_close(&pool->fd);
}

void *pool_alloc(struct pool *pool, size_t size_bytes)
{
	void *memory = calloc(1, size_bytes);
	if (memory)
		pool->bytes += size_bytes + HEAP_OVERHEAD_BYTES;
	return memory;
}

void *pool_resize(struct pool *pool, void *memory, size_t old_bytes, size_t new_bytes)
{
	if (!memory)
		return pool_alloc(pool, new_bytes);
	void *resized = realloc(memory, MAX(new_bytes, 1));
	if (!resized && new_bytes > old_bytes)
		return NULL;
	pool->bytes += new_bytes - old_bytes;
	return resized ? resized : memory;
}

void pool_free(struct pool *pool, void *memory, size_t size_bytes)
{
	if (!memory)
		return;
	VEC_EACH(segment, &pool->segments)
		if ((uintptr_t)memory - (uintptr_t)*segment < SEGMENT_BYTES)
			return;
	pool->bytes -= size_bytes + HEAP_OVERHEAD_BYTES;
	free(memory);
}

/* The disk blocks are reserved at once, since a full disk found through a mapping is a SIGBUS. */
static int grow_file(struct pool *pool, size_t file_bytes)
{
	if (file_bytes <= pool->file_bytes)
		return 0;
	if (pool->fd < 0 && (pool->fd = file_open_temporary()) < 0)
		return pool->fd;
	int err = posix_fallocate(pool->fd, (off_t)pool->file_bytes,
				  (off_t)(file_bytes - pool->file_bytes));
	pool->file_bytes = err ? pool->file_bytes : file_bytes;
	return -err;
}

/* Spilling starts at half the limit, because the indexes stay on the heap and go on growing. */
static bool would_spill(const struct pool *pool, size_t more_bytes)
{
	return pool->spills && !pool->spill_error &&
	       pool->bytes + more_bytes >= pool->limit_bytes / 2;
}

void pool_reserve(struct pool *pool, size_t size_bytes)
{
	/* A batch also fills blocks that were begun earlier. add_segment reports any failure. */
	size_t wanted_bytes = pool->spilled_bytes + 2 * size_bytes + SEGMENT_BYTES;
	if (would_spill(pool, 2 * size_bytes))
		grow_file(pool, roundup(wanted_bytes, SEGMENT_BYTES));
}

static int add_segment(struct pool *pool)
{
	off_t offset = (off_t)(pool->segments.count * SEGMENT_BYTES);
	int err = VEC_RESERVE(&pool->segments, 1) ? grow_file(pool, (size_t)offset + SEGMENT_BYTES)
						  : -ENOMEM;
	if (err)
		return err;
	char *segment =
		mmap(NULL, SEGMENT_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, pool->fd, offset);
	if (segment == MAP_FAILED)
		return error_code();
	if (pool->segments.count)
		madvise(*VEC_LAST(&pool->segments), SEGMENT_BYTES, MADV_DONTNEED);
	pool->segments.items[pool->segments.count++] = segment;
	pool->spilled_bytes = (size_t)offset;
	return 0;
}

/* Returns zeroed memory in the file, or NULL if the pool is not spilling. */
static void *alloc_in_file(struct pool *pool, size_t size_bytes)
{
	if (!would_spill(pool, 0))
		return NULL;
	if (pool->spilled_bytes + size_bytes > pool->segments.count * SEGMENT_BYTES)
		pool->spill_error = add_segment(pool);
	if (pool->spill_error)
		return NULL;
	char *memory = *VEC_LAST(&pool->segments) + pool->spilled_bytes % SEGMENT_BYTES;
	pool->spilled_bytes += roundup(size_bytes, 16);
	return memory;
}

void *pool_alloc_spillable(struct pool *pool, size_t size_bytes)
{
	void *memory = alloc_in_file(pool, size_bytes);
	return memory ? memory : pool_alloc(pool, size_bytes);
}

void *pool_spill(struct pool *pool, void *memory, size_t size_bytes)
{
	void *spilled = memory ? alloc_in_file(pool, size_bytes) : NULL;
	if (!spilled)
		return memory;
	memcpy(spilled, memory, size_bytes);
	pool_free(pool, memory, size_bytes);
	return spilled;
}

void pool_note_read(struct pool *pool)
{
	if (pool->segments.count && atomic_fetch_add(&pool->reads, 1) % 256 == 255)
		VEC_EACH(segment, &pool->segments)
			madvise(*segment, SEGMENT_BYTES, MADV_DONTNEED);
}
