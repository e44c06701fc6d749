/* Turns batches into the chunks of a recording, in memory. */
#ifndef RECORDING_ENCODE_H
#define RECORDING_ENCODE_H

#include "recording/chunk.h"
#include "store/batch.h"

/* A zeroed one is ready. */
struct encoder {
	void *zstd;
	uint32_t numbers[CHUNK_END + 1]; /* of the next chunk of each kind */
	int64_t end_ns;
	struct buffer plain, packed;
	VEC(size_t) breaks; /* in `plain`: where the compressor should take stock anew */
};

/* Appends the definitions, the rows, and the definitions again. Reorders the batch's rows. */
int encode_batch(struct encoder *encoder, struct batch *batch, struct buffer *out);
/* Appends the definitions alone, and once. */
int encode_definitions(struct encoder *encoder, const struct batch *batch, struct buffer *out);
int encode_end(struct encoder *encoder, bool at_limit, struct buffer *out);
void encoder_free(struct encoder *encoder);

#endif
