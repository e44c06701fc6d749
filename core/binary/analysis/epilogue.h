/*
 * Finds a frame's layout by running forwards to the function's return. This needs no symbol, and
 * does not need to know where the function starts.
 */
#pragma once

#include "binary/analysis/code.h"
#include "binary/analysis/layout.h"

/* Takes time in proportion to the size of the function: about 1 us for each instruction. */
enum outcome epilogue_find(struct code *code, struct position position, struct layout *layout);
