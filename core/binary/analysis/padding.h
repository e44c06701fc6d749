/*
 * Finds the start of an x86 function from its bytes alone, in a file from LLVM. LLVM and its linker
 * align each function, and fill the gap before it with INT3. This is far cheaper than decoding.
 */
#pragma once

#include "binary/image.h"

#define FUNCTION_ALIGNMENT 16

struct padded_start {
	uint64_t address; /* 0 if there is none nearby */
	/*
	 * The function begins by setting up a frame pointer, and there is no sign of another
	 * function between it and the address that was asked about.
	 */
	bool is_own_with_frame_pointer;
};

/* Looks for the nearest such start from `address` down to `lowest`. */
struct padded_start padding_find_start(const struct image *image, uint64_t lowest,
				       uint64_t address);
