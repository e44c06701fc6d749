/* Turns CPython's code objects into functions and lines, and remembers them. */
#pragma once

#include "runtimes/cpython/layout.h"

/* A zeroed cache is empty. */
struct python_codes {
	struct map by_address;
	size_t bytes;
	uint64_t code_type, text_type; /* the addresses of these types, once they have been met */
};

/*
 * Sets a frame's function and line. `offset` counts the bytes of bytecode before its instruction.
 * Returns false if no code object lies at the address.
 */
bool python_code_describe(struct runtime *runtime, const struct python_layout *layout,
			  struct python_codes *codes, uint64_t address, int64_t offset,
			  struct managed_frame *frame);
void python_codes_free(struct python_codes *codes);
