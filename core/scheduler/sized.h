/* The ABI's structs start with their size, which may be an older or a newer one than ours. */
#ifndef SCHEDULER_SIZED_H
#define SCHEDULER_SIZED_H

#include <string.h>

#include "base/util.h"

/* Members that the other side lacks become zero. */
static inline void sized_read(void *ours, size_t our_bytes, const void *theirs)
{
	uint32_t their_bytes;
	memcpy(&their_bytes, theirs, sizeof(their_bytes));
	memset(ours, 0, our_bytes);
	memcpy(ours, theirs, MIN(our_bytes, their_bytes));
}

/* Fills as much as the other side has room for, and leaves its size. */
static inline void sized_write(void *theirs, const void *ours, size_t our_bytes)
{
	uint32_t their_bytes;
	memcpy(&their_bytes, theirs, sizeof(their_bytes));
	memcpy(theirs, ours, MIN(our_bytes, their_bytes));
	memcpy(theirs, &their_bytes, sizeof(their_bytes));
}

#endif
