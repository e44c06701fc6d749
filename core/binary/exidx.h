/*
 * Reads .ARM.exidx, which is the only unwind table that a released 32-bit ARM library has. For each
 * function the table holds a short program of byte codes that undoes the function's prologue.
 */
#pragma once

#include "binary/image.h"

#define EXIDX_MOST_WORDS 8
#define EXIDX_FINISH 0xb0

struct exidx_program {
	/* The linker merges equal entries, so this may be the start of an earlier function. */
	uint32_t start;
	uint32_t words[EXIDX_MOST_WORDS + 1];
	size_t at, end; /* positions in bytes; in each word the highest byte comes first */
};

/* Returns false if the table does not say how to unwind from this address. */
bool exidx_find(const struct image *image, uint64_t address, struct exidx_program *program);

static inline uint32_t exidx_next_byte(struct exidx_program *program)
{
	size_t at = program->at++;
	return at < program->end ? program->words[at / 4] >> (24 - at % 4 * 8) & 0xff
				 : EXIDX_FINISH;
}
