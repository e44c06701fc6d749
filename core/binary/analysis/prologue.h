/*
 * Finds a frame's layout by running from the function's start to the position, and undoing what
 * that did. This works for code that never returns, or whose return lies beyond a switch.
 */
#pragma once

#include "binary/analysis/code.h"
#include "binary/analysis/layout.h"

/*
 * The layout goes by the frame pointer if the function has set one up, because alloca() may have
 * moved the stack pointer on another path. Without `may_use_fp` it goes by the stack pointer.
 */
enum outcome prologue_find(struct code *code, uint64_t start, struct position position,
			   bool may_use_fp, struct layout *layout);
