/*
 * Finds the chain of functions that is responsible for most of some samples. A rule picks a chain
 * from each stack, and the weights of the stacks decide among the chains. [holds the read lock]
 */
#pragma once

#include "query/stacks/stack_reader.h"

#define LONGEST_CHAIN 3

/* Some functions of a stack, innermost first, as indexes into a reader's functions. */
struct chain {
	uint32_t functions[LONGEST_CHAIN];
	size_t length;
};

/* Looks at the stack that was read last. Returns false if the stack does not count. */
typedef bool chain_picker(const struct stack_reader *reader, const void *user, struct chain *chain);

struct culprits {
	double weight; /* of all stacks that count */
	int64_t samples;
	/* The commonest first function, and then each caller that has most of the weight before it.
	 */
	struct chain chain;
	double first_weight;
};

/* The reader must have walked its profile. Returns false if memory ran out. */
bool culprits_find(struct stack_reader *reader, chain_picker *pick, const void *user,
		   struct culprits *culprits);

/*
 * Appends the program's named functions, from a frame of the stack that was read last outwards. If
 * there are none, it appends the program's first function without a name.
 */
void chain_add_callers(struct chain *chain, const struct stack_reader *reader,
		       const struct named_frame *from);
