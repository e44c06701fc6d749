/* The header of a recording, and the header of each chunk. docs/format.md describes both. */
#pragma once

#include "store/batch.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "these structs are written as they lie in memory"
#endif

#define FILE_MAGIC "LANETOP\n"
#define FILE_VERSION 1
#define CHUNK_MAGIC "\xc7LTc"
#define LARGEST_CHUNK_BYTES (64 * MIB)

struct file_header {
	char magic[8];
	uint32_t version;
	uint32_t reserved;
};

enum chunk_kind {
	CHUNK_DEFINITIONS = 1,
	CHUNK_ROWS,
	CHUNK_END
};

struct chunk {
	char magic[4];
	uint32_t kind;
	uint32_t number; /* counts the chunks of one kind; a second copy has the same number */
	uint32_t packed_bytes, plain_bytes;
	uint32_t payload_crc;
	int64_t from_ns, to_ns; /* with this chunk, the run is complete from from_ns up to to_ns */
	/* How many rows; in an END chunk, 1 if a size limit ended the recording. */
	uint32_t rows;
	uint32_t crc; /* the checksum of all the members above */
};

/* Sets the magic number and both checksums. */
void chunk_seal(struct chunk *chunk, const void *payload);
/* Whether a chunk's header is undamaged, and its sizes and times are possible. */
bool chunk_is_valid(const struct chunk *chunk);
/* Whether the payload has the checksum that the header gives. */
bool chunk_has_payload(const struct chunk *chunk, const void *payload);
