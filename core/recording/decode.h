/* Turns a chunk's payload back into a batch. It trusts nothing in it. */
#ifndef RECORDING_DECODE_H
#define RECORDING_DECODE_H

#include "recording/chunk.h"
#include "store/batch.h"

/* A zeroed one is ready. */
struct decoder {
	void *zstd;
	struct buffer plain;
	uint64_t ids, id_pages; /* so far: ids far apart would each cost the store a page */
};

/* Fills an empty batch. -EBADMSG if the payload is not what a writer would make. */
int decode_chunk(struct decoder *decoder, const struct chunk *chunk, const void *payload,
		 struct batch *batch);
void decoder_free(struct decoder *decoder);

#endif
