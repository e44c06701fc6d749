/* Turns registers and a copy of a stack, or a chain of addresses, into frames. */
#ifndef UNWIND_UNWIND_H
#define UNWIND_UNWIND_H

#include <string.h>

#include "unwind/space.h"

#define stack_frame frame
#define MOST_FRAMES 4096

/* A caller's offset is that of its call instruction's last byte, so it names the right function. */
struct frame {
	struct module *module;
	uint64_t offset;
};

enum cut {
	CUT_NOT,
	CUT_BY_COPY,
	CUT_BY_CHAIN,
	CUT_BY_CODE
};

/* The leaf comes first. */
struct stack {
	size_t count;
	enum cut cut;
	bool needs_mappings; /* it was cut at an address where nothing is known to be mapped */
	struct frame frames[MOST_FRAMES];
};

struct memory {
	uint64_t start;
	const uint8_t *bytes;
	size_t size_bytes;
};

static inline bool memory_read(const struct memory *memory, uint64_t address, uint64_t *word)
{
	if (memory->size_bytes < sizeof(*word) ||
	    address - memory->start > memory->size_bytes - sizeof(*word))
		return false;
	memcpy(word, memory->bytes + (address - memory->start), sizeof(*word));
	return true;
}

static inline bool memory_read_word(const struct arch *arch, const struct memory *memory,
				    uint64_t address, uint64_t *word)
{
	if (memory->size_bytes < arch->word_bytes ||
	    address - memory->start > memory->size_bytes - arch->word_bytes)
		return false;
	*word = 0;
	memcpy(word, memory->bytes + (address - memory->start), arch->word_bytes);
	return true;
}

/* One step's frame. */
struct step {
	const struct arch *arch;
	const struct space *space;
	const struct memory *memory;
	const struct frame *frame;
	uint64_t address;
	bool interrupted; /* it may be at any instruction, and not at a call */
};

struct unwinder {
	struct stepper *stepper;
	bool without_cache; /* libunwind takes every step, to check the cache against */
};

/* These append to the stack, and stop at the first frame that cannot be known. */
void unwind_stack(const struct unwinder *unwinder, const struct arch *arch, struct space *space,
		  struct registers registers, const struct memory *memory, struct stack *stack);
/* `chain` holds the PC, then the return addresses that the kernel found by frame pointers. */
void unwind_chain(const struct arch *arch, struct space *space, const uint64_t *chain, size_t count,
		  const struct registers *registers, struct stack *stack);
/* Of a chain that is unwound already, every address is kept, known or not. */
void unwind_as_given(struct space *space, const uint64_t *chain, size_t count, struct stack *stack);
void unwind_leaf(struct space *space, uint64_t pc, struct stack *stack);

#endif
