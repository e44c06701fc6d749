/*
 * Describes a processor architecture: its registers, and the few instructions that unwinding and
 * naming must recognise. x86_64.c, x86.c, arm64.c and arm.c each define one. Registers are
 * identified by their DWARF numbers.
 */
#pragma once

#include "base/util.h"

#define ARCH_REGISTERS 32
#define ARCH_MOST_SAVED 7
#define NO_REGISTER 0xff
#define BIT(reg) ((uint64_t)1 << (reg))

/* How many bytes of code the functions of a struct arch are given. */
#define CALL_BYTES 8
#define STUB_BYTES 16
#define SYSTEM_CALL_BYTES 32

struct registers {
	uint64_t pc;
	uint64_t values[ARCH_REGISTERS];
	/*
	 * Has a bit for each valid value. A stack pointer whose bit is clear is still a lower
	 * bound.
	 */
	uint64_t known;
};

enum call_kind {
	CALL_NONE,
	CALL_INDIRECT,
	CALL_DIRECT
};

struct arch {
	uint8_t word_bytes, instruction_alignment;
	uint8_t sp, fp;
	uint8_t link;  /* the register in which a call leaves its return address, or NO_REGISTER */
	uint8_t count; /* the number of integer registers */
	/* The registers that a called function must preserve, as far as unwinding needs them. */
	uint8_t saved_count, saved[ARCH_MOST_SAVED];
	uint8_t thumb_bit; /* the bit of a code address that only marks Thumb code, or 0 */
	/* The loader's entry code has no unwind entry, and is no longer than this. */
	uint8_t entry_code_bytes;
	/* A stub is an entry of the PLT. The first entry calls the loader, and has its own size. */
	uint8_t first_stub_bytes, longest_stub_bytes, stub_alignment;
	/*
	 * The registers of a system call. If `number` is NO_REGISTER, the kernel overwrites the
	 * number, and `result` holds -ENOSYS until the call returns.
	 */
	uint8_t arguments[6], number, result;
	/*
	 * In perf's numbering: the registers that our samples carry, and the DWARF number of each.
	 */
	uint64_t perf_mask;
	uint64_t perf_not_for_calls; /* those among them that no system call uses */
	uint8_t perf_pc, perf_order[ARCH_REGISTERS];

	/* Whether `code` ends in a call. A direct call goes to `end_address` plus *distance. */
	enum call_kind (*call_before)(const uint8_t *code, uint64_t end_address, int32_t *distance);
	/*
	 * The address from which the stub at `address` loads its target; 0 if no stub starts there.
	 * `got` is the address of the file's global offset table.
	 */
	uint64_t (*stub_slot)(const uint8_t *code, uint64_t address, uint64_t got);
	/*
	 * -1 unless `code` ends in a system call. Else its number, or 0 if a register holds that.
	 */
	int (*system_call_before)(const uint8_t *code);
	/*
	 * Optional: whether STUB_BYTES of code are those to which glibc's makecontext lets a fiber
	 * return. Where that code leaves by jumps, the analysis cannot see that it has no caller.
	 */
	bool (*ends_context)(const uint8_t *code);
	/* Optional: whether the four bytes begin with an instruction that only spin loops use. */
	bool (*is_pause)(const uint8_t *code);
};

extern const struct arch arch_x86_64, arch_x86, arch_arm64, arch_arm;

#if defined(__x86_64__)
#define arch_native arch_x86_64
#elif defined(__aarch64__)
#define arch_native arch_arm64
#else
#error "lanetop runs on x86-64 and arm64"
#endif

/* The architecture of a process on a machine whose kernel has the architecture `machine`. */
static inline const struct arch *arch_on(const struct arch *machine, bool is_32_bit)
{
	return !is_32_bit ? machine : machine->link == NO_REGISTER ? &arch_x86 : &arch_arm;
}

/* The rest is for the files that define an architecture. */
static inline uint32_t code_word(const uint8_t *code)
{
	uint32_t word;
	memcpy(&word, code, sizeof(word));
	return word;
}

#define SIGN_EXTEND(value, bits) ((int32_t)((value) << (32 - (bits))) >> (32 - (bits)))

/* An arm64 kernel puts the registers of a 32-bit process into the first of its own. */
#define ARM_PERF_REGISTERS                                                              \
	.perf_mask = 0x1ffffffff, .perf_not_for_calls = 0x7fff5e00, .perf_pc = 32,      \
	.perf_order = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, \
			16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31 }
