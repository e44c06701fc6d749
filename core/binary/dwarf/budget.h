/*
 * Limits the CPU time and the memory that one module's DWARF may take, in proportion to the size of
 * its files. The parts of DWARF refer to each other, so a small hostile file can describe a huge
 * amount of work. Real files use a small share of their budget. [one thread at a time]
 */
#pragma once

#include "base/util.h"

struct budget {
	int64_t left_ns, checked_ns;
	uint64_t allowed_bytes, used_bytes;
	unsigned steps;
	bool is_spent; /* Once it is set, it stays set. */
};

/* Returns the budget that even the smallest file has. */
struct budget budget_new(void);
/* Adds the allowance for sections that take this much room in their file. */
void budget_grant(struct budget *budget, uint64_t stored_bytes);

/* The calling thread's time counts between these two. Each start adds enough for one lookup. */
void budget_start(struct budget *budget);
void budget_stop(struct budget *budget);

/* These return false once the budget is spent. Call the first in every turn of a loop. */
bool budget_step(struct budget *budget);
bool budget_take_memory(struct budget *budget, uint64_t size_bytes);
