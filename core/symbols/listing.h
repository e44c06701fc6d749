/* Disassembles one whole function of a module, and names what it calls. */
#pragma once

#include "base/arena.h"
#include "binary/analysis/instruction.h"
#include "symbols/functions.h"

struct listed_instruction {
	uint64_t address;
	uint64_t target; /* of a direct jump or call; otherwise 0 */
	uint8_t size_bytes;
	enum flow flow; /* A call that is known not to return has FLOW_STOP. */
	bool is_conditional, is_padding;
	const char *text;
	const char *callee; /* the function that a call or a jump leads to, if the file tells */
	const struct source_sites *sites; /* for the owner of the listing to fill in and to free */
};

/* It has either instructions, in the order of their addresses, or a problem. */
struct listing {
	uint64_t bias; /* Added to an offset in the file, this gives an address. */
	VEC(struct listed_instruction) instructions;
	const char *problem; /* a sentence for the user */
	struct arena memory;
};

/*
 * Fills a zeroed listing with the function that holds an offset. `path` and `id` are those of the
 * module that ran. Returns false if memory ran out.
 */
bool listing_read(struct listing *listing, struct functions *functions, struct finder *finder,
		  const char *path, const char *id, uint64_t offset, bool demangles);
/* Returns the instruction that holds an address, or NULL. */
const struct listed_instruction *listing_find(const struct listing *listing, uint64_t address);
void listing_free(struct listing *listing);
