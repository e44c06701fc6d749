/* Turns the payload of a chunk back into a batch. The payload may hold any bytes at all. */
#pragma once

#include "recording/chunk.h"

/* A zeroed decoder is ready for use. */
struct decoder {
	void *zstd;
	struct buffer plain;
	/* How many ids have been read so far, and how many pages they need. */
	uint64_t ids, id_pages;
};

/* Fills an empty batch. Returns -EBADMSG if no writer would have made this payload. */
int decode_chunk(struct decoder *decoder, const struct chunk *chunk, const void *payload,
		 struct batch *batch);
void decoder_free(struct decoder *decoder);
