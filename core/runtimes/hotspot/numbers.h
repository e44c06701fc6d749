/* The variable-length numbers of the JVM's debug information, which it calls UNSIGNED5. */
#pragma once

#include "binary/bytes.h"

/* From JDK 20 on, the byte 0 is not used, and every other byte stands for one less. */
static inline uint32_t vm_take_number(struct bytes *bytes, int version)
{
	const uint32_t first_that_continues = 192;
	uint32_t number = 0;
	for (int i = 0; i < 5; i++) {
		uint32_t byte = (uint32_t)bytes_number(bytes, 1);
		number += (byte - (version >= 20)) << 6 * i;
		if (byte < first_that_continues)
			break;
	}
	return number;
}

static inline uint32_t vm_take_signed(struct bytes *bytes, int version)
{
	uint32_t number = vm_take_number(bytes, version);
	return number >> 1 ^ -(number & 1);
}
