/* Names code that has no symbol because it is only a jump, or only the target of one. */
#pragma once

#include "binary/symbols.h"

/* If the address is in a PLT stub, appends "function@plt" and returns true. */
bool stubs_name(const struct symbols *functions, const struct image *image, uint64_t address,
		struct buffer *out);
/*
 * Some of the vDSO's functions are only a jump to an unnamed body. This finds one by the body's
 * start.
 */
const struct symbol *stubs_find_jump_to(const struct symbols *functions, const struct image *image,
					uint64_t start);
