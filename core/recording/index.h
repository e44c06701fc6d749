/* Finds all the chunks of a recording, including those that follow a damaged part. */
#pragma once

#include "base/error.h"
#include "recording/chunk.h"

struct placed_chunk {
	struct chunk chunk;
	int64_t offset; /* where the chunk's payload starts */
};

struct index {
	int fd;
	int64_t size_bytes;
	VEC(struct placed_chunk) chunks; /* sorted by kind, then by number, then by offset */
	int64_t skipped_bytes;           /* how many bytes belong to no chunk */
	int64_t first_skipped;
	bool cut; /* the file ends inside a chunk, or inside the file's header */
};

/* The caller still owns the descriptor, and frees `chunks` even after a failure. */
int index_read(struct index *index, int fd, const char *path, struct error *error);
