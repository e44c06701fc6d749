#include "stacks/arch.h"

#ifndef __x86_64__
#error "lanetop runs on x86-64 only"
#endif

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

const struct arch arch_native = {
	.sp = RSP,
	.fp = RBP,
	.return_address = RIP,
	.saved_count = 6,
	.saved = { RBX, RBP, R12, R13, R14, R15 },
	.arguments = { RDI, RSI, RDX, R10, R8, R9 },
	.result = RAX,
	.perf_mask = 0xff01ff, /* all but the flags and the segment registers */
	.perf_count = 17,
	.perf_pc_index = 8,
	.perf_order = { RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP, RIP, R8, R9, R10, R11, R12, R13,
			R14, R15 },
};
