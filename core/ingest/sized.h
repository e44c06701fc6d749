/*
 * Copies the structs of the plugin ABI. Each starts with its size, because a plugin may have been
 * built with an older or a newer version of the struct than ours.
 */
#pragma once

#include "base/util.h"

/* Returns the size that a plugin's struct says it has. */
static inline uint32_t sized_bytes(const void *theirs)
{
	uint32_t their_bytes;
	memcpy(&their_bytes, theirs, sizeof(their_bytes));
	return their_bytes;
}

/* Copies a plugin's struct into ours. The members that the plugin's struct lacks become zero. */
static inline void sized_read(void *ours, size_t our_bytes, const void *theirs)
{
	memset(ours, 0, our_bytes);
	memcpy(ours, theirs, MIN(our_bytes, sized_bytes(theirs)));
}

/* Fills as much of a plugin's struct as it has room for, and leaves its size unchanged. */
static inline void sized_write(void *theirs, const void *ours, size_t our_bytes)
{
	uint32_t their_bytes = sized_bytes(theirs);
	memcpy(theirs, ours, MIN(our_bytes, their_bytes));
	memcpy(theirs, &their_bytes, sizeof(their_bytes));
}
