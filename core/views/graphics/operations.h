/*
 * Counts the operations in a shader's code. The counts are static: an operation on a vector counts
 * once, so does the body of a loop, and both sides of a branch count. A function counts once for
 * each place that calls it.
 */
#pragma once

#include "base/buffer.h"

struct operations {
	int64_t arithmetic, special, texture;
};

/* The code is GLSL or SPIR-V, and may be damaged. */
struct operations operations_count(const struct buffer *code);
