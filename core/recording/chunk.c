/* Computes and checks the checksums of a chunk. */
#include "recording/chunk.h"

#include <zlib.h>

void chunk_seal(struct chunk *chunk, const void *payload)
{
	memcpy(chunk->magic, CHUNK_MAGIC, sizeof(chunk->magic));
	chunk->payload_crc = (uint32_t)crc32_z(0, payload, chunk->packed_bytes);
	chunk->crc = (uint32_t)crc32_z(0, (const void *)chunk, offsetof(struct chunk, crc));
}

bool chunk_is_valid(const struct chunk *chunk)
{
	return memcmp(chunk->magic, CHUNK_MAGIC, sizeof(chunk->magic)) == 0 &&
	       chunk->crc == crc32_z(0, (const void *)chunk, offsetof(struct chunk, crc)) &&
	       chunk->packed_bytes <= LARGEST_CHUNK_BYTES &&
	       chunk->plain_bytes <= LARGEST_CHUNK_BYTES && chunk->from_ns >= 0 &&
	       chunk->from_ns <= chunk->to_ns && chunk->to_ns <= LATEST_NS;
}

bool chunk_has_payload(const struct chunk *chunk, const void *payload)
{
	return chunk->payload_crc == crc32_z(0, payload, chunk->packed_bytes);
}
