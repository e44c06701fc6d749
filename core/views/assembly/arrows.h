/*
 * Draws a function's jumps as arrows in a margin to the left of its instructions:
 *
 *     ,-->  add rax, 1
 *     |,--  je 0x1139
 *     |'->  cmp rax, rdi
 *     '---  jne 0x1130
 *
 * A jump for which there is no room has only "^" or "v" at its start, and ">" at its target.
 */
#pragma once

#include "symbols/listing.h"

#define ARROW_LANES 6

struct margin {
	char text[ARROW_LANES + 2];
};

/*
 * Fills in one margin for each instruction. All have the same width, which is 0 without jumps.
 * Returns false if memory ran out.
 */
bool arrows_draw(const struct listing *listing, struct margin *margins);
