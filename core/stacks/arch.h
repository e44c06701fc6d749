/* What unwinding needs to know about a processor, as data. Registers go by DWARF number. */
#ifndef STACKS_ARCH_H
#define STACKS_ARCH_H

#include <stdint.h>

#define ARCH_REGISTERS 32
#define ARCH_MOST_SAVED 7

struct registers {
	uint64_t pc;
	uint64_t values[ARCH_REGISTERS];
	uint64_t known; /* a bit for each of the values */
};

struct arch {
	uint8_t sp, fp;
	uint8_t return_address; /* the column of the unwind tables */
	uint8_t saved_count;    /* those that a callee must preserve */
	uint8_t saved[ARCH_MOST_SAVED];
	uint8_t arguments[6], result; /* of a system call; the result is -ENOSYS until it returns */
	/* The registers that a perf sample carries, and where each goes, in the order they come. */
	uint64_t perf_mask;
	uint8_t perf_count, perf_pc_index;
	uint8_t perf_order[ARCH_REGISTERS + 1];
};

extern const struct arch arch_native;

#endif
