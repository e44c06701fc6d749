/*
 * Finds where functions start in code that has neither symbols nor unwind entries.
 * [the thread of the image]
 */
#pragma once

#include "binary/analysis/call_targets.h"
#include "binary/analysis/code.h"

/* A zeroed one is empty. Use it with one image. */
struct starts {
	struct call_targets targets;
	struct map verdicts; /* a call's target -> 1 + whether a function starts there */
	struct map sweeps;   /* a start that is certain -> struct sweep */
};

/*
 * Gives the start of the function that holds an address, or 0 if there is no telling. `lowest` is
 * the end of the previous symbol, or 0. The result has bit 0 set for Thumb code.
 */
uint64_t starts_find(struct starts *starts, struct code *code, uint64_t lowest, uint64_t address);
void starts_free(struct starts *starts);
