/* The limits past which a file of another tool is refused. docs/limits.md lists them. */
#pragma once

#include "base/util.h"

#define MOST_EVENTS 100000000
#define TOO_MANY_EVENTS "has over 100 million events"
#define LARGEST_MESSAGE_BYTES (256 * MIB)
#define MESSAGE_TOO_LARGE "has a message of over 256M"
#define LONGEST_LINE_BYTES (4 * MIB)
#define DEEPEST_JSON 2000
#define JSON_TOO_DEEP "nests JSON over 2,000 levels deep"
#define LONGEST_JSON_STRING_BYTES (128 * MIB)
#define JSON_STRING_TOO_LONG "has a JSON string of over 128M"
#define MOST_JSON_VALUES 20000000
#define JSON_TOO_LARGE "has over 20 million JSON values in one event, or outside its events"

/* Real traces expand 5 to 40 times, and gzip can reach 1,000. */
#define EXPANDS_TOO_MUCH "expands to over 200 times its size when it is decompressed"

static inline bool expands_too_much(uint64_t packed_bytes, uint64_t plain_bytes)
{
	return plain_bytes > 32 * MIB && plain_bytes / 200 > packed_bytes;
}
