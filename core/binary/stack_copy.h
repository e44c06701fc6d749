/* A copy of part of a thread's stack. */
#pragma once

#include "base/util.h"

struct memory {
	uint64_t start;
	const uint8_t *bytes;
	size_t size_bytes;
};

/* Returns false, and leaves `out` alone, unless the copy has all of the bytes. */
static inline bool memory_read(const struct memory *memory, uint64_t address, void *out,
			       size_t size_bytes)
{
	uint64_t at = address - memory->start;
	if (at >= memory->size_bytes || memory->size_bytes - at < size_bytes)
		return false;
	memcpy(out, memory->bytes + at, size_bytes);
	return true;
}

/* Returns a word of 64 bits, or 0 if the copy does not have it. */
static inline uint64_t memory_word(const struct memory *memory, uint64_t address)
{
	uint64_t word = 0;
	memory_read(memory, address, &word, sizeof(word));
	return word;
}
