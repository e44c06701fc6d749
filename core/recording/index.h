/* Finds the chunks of a recording, also past damage. */
#ifndef RECORDING_INDEX_H
#define RECORDING_INDEX_H

#include "base/error.h"
#include "base/vec.h"
#include "recording/chunk.h"

struct placed_chunk {
	struct chunk chunk;
	int64_t offset; /* of its payload */
};

struct index {
	int fd;
	int64_t size_bytes;
	VEC(struct placed_chunk) chunks; /* by kind, then number, then place */
	int64_t skipped_bytes;           /* that belong to no chunk */
	int64_t first_skipped;
	bool cut; /* the file ends inside a chunk, or inside its header */
};

/* The descriptor stays the caller's. Close the index in every case. */
int index_open(struct index *index, int fd, const char *path, struct error *error);
void index_close(struct index *index);

#endif
