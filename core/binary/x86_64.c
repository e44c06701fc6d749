/* Describes x86-64: its registers, and the instructions that unwinding and naming look for. */
#include "binary/x86_64.h"

#include "binary/x86.h"

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define PUSH_RBP 0x55
#define RET 0xc3
#define RET_AND_POP 0xc2
#define BND 0xf2
#define JMP 0xe9
#define PUSH_CONSTANT 0x68
#define JMP_THROUGH_SLOT "\xff\x25"
#define SYSCALL "\x0f\x05"
#define MOV_TO_EAX 0xb8
#define CLEAR_EAX "\x31\xc0"
#define MOV_TO_R11 "\x41\xbb"

#define STARTS(code, with) (memcmp(code, with, sizeof(with) - 1) == 0)

/* DWARF's numbers for the first eight registers. R8 to R15 have the numbers 8 to 15. */
enum {
	RAX,
	RDX,
	RCX,
	RBX,
	RSI,
	RDI,
	RBP,
	RSP
};

static bool sets_frame_pointer(const uint8_t *code)
{
	return STARTS(code, "\x48\x89\xe5") || STARTS(code, "\x48\x8b\xec");
}

int x86_pushed_at(const uint8_t *code)
{
	if (sets_frame_pointer(code))
		return sizeof(uint64_t);
	bool begins =
		STARTS(code, ENDBR64) || (code[0] == PUSH_RBP && sets_frame_pointer(code + 1));
	return begins || code[0] == RET || code[0] == RET_AND_POP ? 0 : -1;
}

bool x86_have_prologue_ahead(const uint8_t *code)
{
	for (size_t i = 0; i + 4 <= X86_LOOKAHEAD_BYTES && code[i] != RET; i++)
		if (code[i] == PUSH_RBP && sets_frame_pointer(code + i + 1))
			return true;
	return false;
}

/* A stub that is not yet bound pushes its own number, and then jumps to the first stub. */
int x86_pushed_in_stub(const uint8_t *code)
{
	code += code[0] == BND;
	if (code[0] == JMP)
		return sizeof(uint64_t);
	bool is_before_jump = STARTS(code, ENDBR64) || STARTS(code, MOV_TO_R11);
	return is_before_jump || STARTS(code, JMP_THROUGH_SLOT) || code[0] == PUSH_CONSTANT ? 0
											    : -1;
}

static uint64_t stub_slot(const uint8_t *code, uint64_t address, uint64_t got)
{
	(void)got;
	const size_t jump_bytes = 6;
	size_t at = STARTS(code, ENDBR64) ? 4 : 0;
	at += STARTS(code + at, MOV_TO_R11) ? 6 : 0;
	at += code[at] == BND;
	if (at + jump_bytes > STUB_BYTES || !STARTS(code + at, JMP_THROUGH_SLOT))
		return 0;
	return address + at + jump_bytes + (uint64_t)(int32_t)code_word(code + at + 2);
}

bool x86_only_jumps_by(const uint8_t *code, size_t size_bytes, int64_t distance)
{
	size_t at = size_bytes >= 4 && STARTS(code, ENDBR64) ? 4 : 0;
	return size_bytes == at + 5 && code[at] == JMP &&
	       (int64_t)size_bytes + (int32_t)code_word(code + at + 1) == distance;
}

/* Whether the instruction is a move into EAX from a register or from memory. */
static bool loads_eax(const uint8_t *code)
{
	return (code[0] == 0x89 && (code[1] & 0xc7) == 0xc0) ||
	       (code[0] == 0x8b && !(code[1] & 0x38));
}

/* Searches backwards for the instruction that puts the number into EAX. */
static int system_call_before(const uint8_t *code)
{
	int end = SYSTEM_CALL_BYTES - (int)strlen(SYSCALL);
	for (int at = end - 2; at >= 0 && STARTS(code + end, SYSCALL); at--) {
		/* After this prefix, the same bytes refer to R8 instead of EAX. */
		if (at && (code[at - 1] & 0xf1) == 0x41)
			continue;
		if (code[at] == MOV_TO_EAX && at + 5 <= end && code_word(code + at + 1) < 1024)
			return (int32_t)code_word(code + at + 1);
		if (STARTS(code + at, CLEAR_EAX))
			return 0;
		if (loads_eax(code + at) || STARTS(code + at, SYSCALL))
			break;
	}
	return -1;
}

const struct arch arch_x86_64 = {
	.word_bytes = 8,
	.instruction_alignment = 1,
	.sp = RSP,
	.fp = RBP,
	.link = NO_REGISTER,
	.count = 16,
	.saved_count = 6,
	.saved = { RBX, RBP, 12, 13, 14, 15 },
	.entry_code_bytes = 96,
	.first_stub_bytes = 16,
	.longest_stub_bytes = 16,
	.stub_alignment = 8,
	.arguments = { RDI, RSI, RDX, 10, 8, 9 },
	.number = NO_REGISTER,
	.result = RAX,
	.perf_mask = 0xff01ff, /* all registers except the flags and the segment registers */
	.perf_not_for_calls = 0xf80000, /* r11 to r15 */
	.perf_pc = 8,
	.perf_order = { RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP, [16] = 8, 9, 10, 11, 12, 13, 14,
			15 },
	.call_before = x86_call_before,
	.is_pause = x86_is_pause,
	.stub_slot = stub_slot,
	.system_call_before = system_call_before,
};
