/* What unwinding needs to know about a processor, as data. Registers go by DWARF number. */
#ifndef BINARY_ARCH_H
#define BINARY_ARCH_H

#include <stdbool.h>
#include <stdint.h>

#define ARCH_REGISTERS 32
#define ARCH_MOST_SAVED 7
#define NO_REGISTER 0xff
#define BIT(reg) ((uint64_t)1 << (reg))

struct registers {
	uint64_t pc;
	uint64_t values[ARCH_REGISTERS];
	/* A bit for each of the values. An SP that is not known is still a lower bound. */
	uint64_t known;
};

struct arch {
	uint8_t word_bytes;
	uint8_t sp, fp;
	uint8_t link;        /* where a call leaves its return address, if not on the stack */
	uint8_t count;       /* of the integer registers */
	uint8_t saved_count; /* those that a callee must preserve, as far as unwinding uses them */
	uint8_t saved[ARCH_MOST_SAVED];
	uint8_t first_stub_bytes;
	/* Of a system call. Where its number does not stay, the result is -ENOSYS until it returns.
	 */
	uint8_t arguments[6], number, result;
	/* By perf's numbers: the registers that our samples carry, and where each goes. */
	uint64_t perf_mask;
	uint8_t perf_pc;
	uint8_t perf_order[ARCH_REGISTERS];
};

extern const struct arch arch_x86_64, arch_arm64, arch_arm;

#if defined(__x86_64__)
#define arch_native arch_x86_64
#elif defined(__aarch64__)
#define arch_native arch_arm64
#else
#error "lanetop runs on x86-64 and arm64"
#endif

/* For an ELF file's machine; NULL if it is none of these. */
const struct arch *arch_of_machine(unsigned machine);
/* For a process on this machine; NULL if it cannot be unwound. */
const struct arch *arch_of_process(bool is_32_bit);

enum call_kind {
	CALL_NONE,
	CALL_INDIRECT,
	CALL_DIRECT
};

#define CALL_BYTES 8 /* before a return address, which say whether it is one */

#endif
