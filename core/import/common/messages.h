/*
 * Helps to read a long protobuf message field by field, so that memory stays small and a damaged
 * file gives what is valid. protobuf-c decodes each field.
 */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "base/vec.h"
#include "binary/bytes.h"

struct field {
	uint64_t number;   /* 0 if the field is malformed */
	bool has_length;   /* it is a message, a text or a packed list */
	uint64_t length;   /* as the field claims it */
	struct bytes body; /* marked as overrun if the bytes end too early */
};

struct field field_take(struct bytes *bytes);

/* Memory for decoded messages that are freed together, which is much faster than malloc. Zero it
 * first. */
struct unpacker {
	VEC(char *) blocks;
	size_t used_bytes, block_bytes, total_bytes;
	bool failed; /* memory ran out */
};

/* Returns NULL for a damaged message. The result is valid until unpacker_clear. */
void *unpacker_unpack(struct unpacker *unpacker, const ProtobufCMessageDescriptor *type,
		      struct bytes bytes);
void unpacker_clear(struct unpacker *unpacker);
void unpacker_free(struct unpacker *unpacker);

static inline const char *text_or(const char *text, const char *otherwise)
{
	return text && *text ? text : otherwise;
}
