#include "import/common/messages.h"

#define FIRST_BLOCK_BYTES MIB
/* An empty message of two bytes decodes to hundreds. A message that needs more counts as damaged.
 */
#define MOST_BYTES (512 * MIB)

struct field field_take(struct bytes *bytes)
{
	uint64_t tag = bytes_leb128(bytes);
	struct field field = { tag >> 3, tag % 8 == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED,
			       .length = 0 };
	if (field.has_length)
		field.length = bytes_leb128(bytes);
	else if (tag % 8 == PROTOBUF_C_WIRE_TYPE_VARINT)
		bytes_leb128(bytes);
	else if (tag % 8 == PROTOBUF_C_WIRE_TYPE_64BIT || tag % 8 == PROTOBUF_C_WIRE_TYPE_32BIT)
		field.length = tag % 8 == PROTOBUF_C_WIRE_TYPE_64BIT ? 8 : 4;
	else
		field.number = 0;
	field.body = bytes_take(bytes, field.length);
	return field;
}

static void *allocate(void *user, size_t size_bytes)
{
	struct unpacker *unpacker = user;
	size_bytes = roundup(size_bytes, sizeof(uint64_t));
	if ((unpacker->total_bytes += size_bytes) > MOST_BYTES)
		return NULL;
	if (!unpacker->blocks.count || unpacker->used_bytes + size_bytes > unpacker->block_bytes) {
		size_t block_bytes = MAX(FIRST_BLOCK_BYTES, unpacker->total_bytes);
		char *block = malloc(block_bytes);
		if (!block || !VEC_PUSH(&unpacker->blocks, block)) {
			free(block);
			unpacker->failed = true;
			return NULL;
		}
		unpacker->block_bytes = block_bytes;
		unpacker->used_bytes = 0;
	}
	unpacker->used_bytes += size_bytes;
	return *VEC_LAST(&unpacker->blocks) + unpacker->used_bytes - size_bytes;
}

static void free_later(void *user, void *pointer)
{
	(void)user;
	(void)pointer;
}

void *unpacker_unpack(struct unpacker *unpacker, const ProtobufCMessageDescriptor *type,
		      struct bytes bytes)
{
	ProtobufCAllocator allocator = { allocate, free_later, unpacker };
	return protobuf_c_message_unpack(type, &allocator, bytes.left, (const uint8_t *)bytes.at);
}

/* The last block is the largest, and is used again. */
void unpacker_clear(struct unpacker *unpacker)
{
	for (; unpacker->blocks.count > 1; VEC_REMOVE(&unpacker->blocks, 0, 1))
		free(unpacker->blocks.items[0]);
	unpacker->used_bytes = unpacker->total_bytes = 0;
}

void unpacker_free(struct unpacker *unpacker)
{
	VEC_EACH(block, &unpacker->blocks)
		free(*block);
	VEC_FREE(&unpacker->blocks);
}
