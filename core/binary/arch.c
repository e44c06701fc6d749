#include "binary/arch.h"

#include <elf.h>
#include <stddef.h>

enum {
	RAX,
	RDX,
	RCX,
	RBX,
	RSI,
	RDI,
	RBP,
	RSP,
	R8,
	R9,
	R10,
	R11,
	R12,
	R13,
	R14,
	R15,
	RIP
};

const struct arch arch_x86_64 = {
	.word_bytes = 8,
	.sp = RSP,
	.fp = RBP,
	.link = NO_REGISTER,
	.count = RIP,
	.saved_count = 6,
	.saved = { RBX, RBP, R12, R13, R14, R15 },
	.first_stub_bytes = 16,
	.arguments = { RDI, RSI, RDX, R10, R8, R9 },
	.number = NO_REGISTER,
	.result = RAX,
	.perf_mask = 0xff01ff, /* all but the flags and the segment registers */
	.perf_pc = 8,
	.perf_order = { RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP, [16] = R8, R9, R10, R11, R12, R13,
			R14, R15 },
};

/* A 32-bit process has its registers in the first of these. */
#define ARM_SAMPLES                                                                     \
	.perf_mask = 0x1ffffffff, .perf_pc = 32,                                        \
	.perf_order = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, \
			16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31 }

const struct arch arch_arm64 = {
	.word_bytes = 8,
	.sp = 31,
	.fp = 29,
	.link = 30,
	.count = 32,
	.saved_count = 2,
	.saved = { 29, 19 },
	.first_stub_bytes = 32,
	.arguments = { 0, 1, 2, 3, 4, 5 },
	.number = 8,
	ARM_SAMPLES,
};

const struct arch arch_arm = {
	.word_bytes = 4,
	.sp = 13,
	.fp = 11,
	.link = 14,
	.count = 15,
	.saved_count = 7,
	.saved = { 4, 5, 6, 7, 8, 10, 11 },
	.first_stub_bytes = 20,
	.arguments = { 0, 1, 2, 3, 4, 5 },
	.number = 7,
	ARM_SAMPLES,
};

const struct arch *arch_of_machine(unsigned machine)
{
	return machine == EM_X86_64    ? &arch_x86_64
	       : machine == EM_AARCH64 ? &arch_arm64
	       : machine == EM_ARM     ? &arch_arm
				       : NULL;
}

const struct arch *arch_of_process(bool is_32_bit)
{
	return !is_32_bit ? &arch_native : arch_native.link != NO_REGISTER ? &arch_arm : NULL;
}
