/*
 * Runs instructions on symbols instead of numbers. After any number of instructions, each register
 * holds a value that is written in terms of the registers and the memory as they were at the start.
 */
#pragma once

#include "binary/analysis/instruction.h"

#define MOST_LOADS 2
#define MOST_STORES 64

/*
 * To work a value out, take the register `origin` and add offsets[0]. Then, `loads` times, read the
 * word at that address and add the next offset. An origin that is no real register stands for a
 * value that cannot be worked out, though two values with the same origin can still be compared.
 */
struct value {
	uint16_t origin;
	uint16_t loads;
	int32_t offsets[MOST_LOADS + 1]; /* the unused ones are 0 */
};

struct stored_value {
	struct value address, value;
};

struct machine {
	const struct arch *arch;
	struct value registers[REGISTER_COUNT];
	struct stored_value stores[MOST_STORES]; /* what was written to the stack, oldest first */
	size_t store_count;
	uint16_t next_origin;
	bool has_called;
	bool has_popped; /* the last change of the stack pointer, since any call, raised it */
};

void machine_reset(struct machine *machine, const struct arch *arch);
/*
 * A call is taken to change only the link register. If code goes on to use another register to find
 * its stack frame, then the called function must have preserved that register.
 */
void machine_run(struct machine *machine, const struct instruction *instruction);
struct value machine_load(struct machine *machine, struct value address);
struct value machine_unknown(struct machine *machine);

static inline struct value value_of_register(int reg)
{
	return (struct value){ .origin = (uint16_t)reg };
}

static inline bool value_is_known(struct value value)
{
	return value.origin < ARCH_REGISTERS;
}

static inline bool value_equals(struct value a, struct value b)
{
	return memcmp(&a, &b, sizeof(a)) == 0;
}

/* The sum wraps round, which only hostile code could cause. */
static inline struct value value_plus(struct value value, int64_t offset)
{
	value.offsets[value.loads] = (int32_t)(value.offsets[value.loads] + offset);
	return value;
}

/* If the two values differ only by a constant, sets *distance to a - b and returns true. */
static inline bool value_distance(struct value a, struct value b, int64_t *distance)
{
	*distance = (int64_t)a.offsets[a.loads] - b.offsets[b.loads];
	return value_equals(a, value_plus(b, *distance));
}

/* Whether `a` is known to be less than `b`. */
static inline bool value_is_below(struct value a, struct value b)
{
	int64_t distance;
	return value_distance(a, b, &distance) && distance < 0;
}

/* If the value is a word of memory with nothing added, gives its address. */
static inline bool value_address(struct value value, struct value *address)
{
	*address = value;
	address->loads -= value.loads > 0;
	return value.loads && !value.offsets[value.loads];
}
