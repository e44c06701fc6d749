/* Turns batches into the chunks of a recording, in memory. */
#pragma once

#include "recording/chunk.h"

/* A zeroed encoder is ready for use. */
struct encoder {
	void *zstd;
	uint32_t numbers[CHUNK_END + 1]; /* the number of the next chunk of each kind */
	int64_t end_ns; /* how far the file reaches; set it first if the file does not begin at 0 */
	struct buffer plain, packed;
	VEC(size_t) breaks; /* the offsets in `plain` at which a new zstd block starts */
	/* Room for a batch's rows. It is kept, because new memory costs page faults. */
	VEC(struct track_row) grouped;
};

/*
 * Appends the definitions, the rows, and the definitions again. If the batch begins later than
 * end_ns, the file gets a gap there.
 */
int encode_batch(struct encoder *encoder, const struct batch *batch, struct buffer *out);
/* Appends one copy of the definitions, and no rows. */
int encode_definitions(struct encoder *encoder, const struct batch *batch, struct buffer *out);
int encode_end(struct encoder *encoder, bool at_limit, struct buffer *out);
void encoder_free(struct encoder *encoder);
