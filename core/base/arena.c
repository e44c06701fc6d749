#include "base/arena.h"

/* Blocks start small, because some arenas hold only one item. */
#define LARGEST_BLOCK_BYTES (16 * KIB)

static void *allocate(struct arena *arena, size_t size_bytes)
{
	if (!arena->blocks.count || arena->used_bytes + size_bytes > arena->block_bytes) {
		size_t usual_bytes = CLAMP(4 * arena->block_bytes, 256, LARGEST_BLOCK_BYTES);
		size_t block_bytes = MAX(size_bytes, usual_bytes);
		char *block = malloc(block_bytes);
		if (!block || !VEC_PUSH(&arena->blocks, block)) {
			free(block);
			arena->failed = true;
			return NULL;
		}
		arena->used_bytes = 0;
		arena->block_bytes = block_bytes;
	}
	char *room = *VEC_LAST(&arena->blocks) + arena->used_bytes;
	arena->used_bytes += roundup(size_bytes, sizeof(uint64_t));
	return room;
}

void *arena_new(struct arena *arena, size_t size_bytes)
{
	void *room = allocate(arena, size_bytes);
	return room ? memset(room, 0, size_bytes) : NULL;
}

void *arena_copy(struct arena *arena, const void *data, size_t size_bytes)
{
	void *room = allocate(arena, size_bytes);
	return room ? memcpy(room, data, size_bytes) : NULL;
}

const char *arena_copy_text(struct arena *arena, const char *text)
{
	/* A text that was just made here need not be copied again. */
	bool is_here = arena->blocks.count &&
		       (uintptr_t)text - (uintptr_t)*VEC_LAST(&arena->blocks) < arena->used_bytes;
	return text && !is_here ? arena_copy(arena, text, strlen(text) + 1) : text;
}

const char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list arguments;
	char *text;
	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		text = NULL;
	va_end(arguments);
	arena->failed |= !text;
	const char *copy = text ? arena_copy(arena, text, strlen(text) + 1) : NULL;
	free(text);
	return copy;
}

void arena_free(struct arena *arena)
{
	VEC_EACH(block, &arena->blocks)
		free(*block);
	VEC_FREE(&arena->blocks);
}
