/* Finds the loops of a function by following its jumps. A jump backwards alone is not a loop. */
#pragma once

#include "symbols/listing.h"

/* Loops are known by their heads, through which they are entered. 0 stands for no loop. */
struct loop_place {
	size_t loop;  /* 1 + the index of the head of the innermost loop around the instruction */
	size_t outer; /* for a head, the same for the next loop around its own */
};

/* Fills in one zeroed place for each instruction. Returns false if memory ran out. */
bool loops_find(const struct listing *listing, struct loop_place *places);
