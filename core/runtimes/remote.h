/*
 * Reads many small values from another process with few system calls. The reads of one round see
 * each block of memory only once, and a round starts by fetching, in one call, the blocks that a
 * similar round has used before. [one thread at a time]
 */
#pragma once

#include "base/buffer.h"

struct remote;

/* Returns NULL if memory ran out. Free the result with free(). */
struct remote *remote_new(int32_t pid);
/*
 * Starts a round: forgets what has been read, and the error. Rounds that have the same `kind`, such
 * as a thread's id, are expected to read the same places. Kind 0 expects nothing.
 */
void remote_begin(struct remote *remote, uint32_t kind);
/* The negative errno of the round's first read that failed, or 0. */
int remote_error(const struct remote *remote);

/* After a failure the bytes are zero. */
bool remote_read(struct remote *remote, uint64_t address, void *out, size_t size_bytes);
/* These return 0 after a failure. */
uint64_t remote_number(struct remote *remote, uint64_t address, size_t size_bytes);
static inline uint64_t remote_word(struct remote *remote, uint64_t address)
{
	return remote_number(remote, address, sizeof(uint64_t));
}
static inline int32_t remote_int(struct remote *remote, uint64_t address)
{
	return (int32_t)remote_number(remote, address, sizeof(int32_t));
}

/* Appends bytes. It appends nothing if it fails, or if they are more than `most_bytes`. */
bool remote_append(struct remote *remote, uint64_t address, uint64_t size_bytes, size_t most_bytes,
		   struct buffer *out);
/* Copies a text that ends in NUL, as far as it fits. Returns `out`. */
char *remote_text(struct remote *remote, uint64_t address, char *out, size_t size_bytes);
