/* The header of a recording, and the frame round each chunk. See docs/format.md. */
#ifndef RECORDING_CHUNK_H
#define RECORDING_CHUNK_H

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
	uint32_t number; /* among those of its kind; a second copy has the same */
	uint32_t packed_bytes, plain_bytes;
	uint32_t payload_crc;
	int64_t from_ns, to_ns; /* the time that the rows complete */
	uint32_t rows;          /* in an END chunk, 1 if a size limit ended the recording */
	uint32_t crc;           /* of all before it */
};

/* Sets the magic and the checksums. */
void chunk_seal(struct chunk *chunk, const void *payload);
/* Whether the frame is undamaged, and its sizes and times are possible. */
bool chunk_is_valid(const struct chunk *chunk);
bool chunk_has_payload(const struct chunk *chunk, const void *payload);

#endif
