/*
 * Visits the instructions that can be reached from an address, without entering calls. It follows
 * first the paths that pass the fewest calls, since a call may never return, and what follows it is
 * then unrelated code. It follows far branches last. Compilers move unlikely code far away, and
 * that includes code that is never reached, which also runs on into unrelated code.
 */
#pragma once

#include "base/map.h"
#include "binary/analysis/code.h"

/* A visit says how the search came to an instruction. Visits are numbered from 0. */
struct visit {
	uint64_t address;
	uint32_t previous; /* the number of the visit before it on its path; 0 for the first */
};

/* Pending instructions are visited in this order. */
enum priority {
	PRIORITY_NOW,
	PRIORITY_AFTER_CALL,
	PRIORITY_LAST, /* after a far branch, or a call that padding follows */
	PRIORITIES
};

struct paths {
	struct code *code;
	uint64_t goal; /* if this is set, a branch that passes over it counts as far */
	VEC(struct visit) visits;
	struct map numbers; /* address -> 1 + the number of its visit */
	VEC(struct visit) pending[PRIORITIES];
	bool has_given_up; /* some reachable code was not visited */
};

struct paths paths_from(struct code *code, uint64_t address);
void paths_free(struct paths *paths);

/*
 * Visits one more instruction, whose number is then visits.count - 1. The result is valid until
 * the next instruction is decoded. Returns NULL at the end, or after a few thousand instructions.
 */
const struct instruction *paths_next(struct paths *paths);
/* Lists the addresses on the path to a visit, with both ends. The caller frees the list. */
uint64_t *paths_list(const struct paths *paths, size_t visit, size_t *count);
