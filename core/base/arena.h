/* Memory for many small things that are all freed together. A zeroed arena is empty. */
#pragma once

#include "base/vec.h"

struct arena {
	VEC(char *) blocks;
	size_t used_bytes, block_bytes; /* of the last block */
	bool failed; /* Memory ran out. This stays set, so a caller can check once. */
};

/* These return NULL if memory ran out. What they return does not move. */
void *arena_new(struct arena *arena, size_t size_bytes); /* zeroed */
void *arena_copy(struct arena *arena, const void *data, size_t size_bytes);
/* The copy of NULL is NULL. */
const char *arena_copy_text(struct arena *arena, const char *text);
const char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);
void arena_free(struct arena *arena);
