/* Describes 32-bit x86, and has what it shares with x86-64. */
#include "binary/x86.h"

#define INDIRECT 0xff
#define THROUGH_ADDRESS 0x25 /* with INDIRECT, a jump through a slot at a fixed address */
#define THROUGH_EBX 0xa3     /* with INDIRECT, a jump through a slot at a distance from EBX */
#define MOV_TO_EAX 0xb8
#define CALL_VDSO "\x65\xff\x15\x10\0\0\0"
#define INT_0X80 "\xcd\x80"
#define ENDBR32 "\xf3\x0f\x1e\xfb"

/* DWARF's numbers, which differ from those of x86-64. */
enum {
	EAX,
	ECX,
	EDX,
	EBX,
	ESP,
	EBP,
	ESI,
	EDI
};

int x86_operand_bytes(const uint8_t *modrm)
{
	int mode = modrm[0] >> 6;
	bool has_sib = mode != 3 && (modrm[0] & 7) == 4;
	bool is_absolute = mode == 0 && (modrm[has_sib] & 7) == 5;
	return 1 + has_sib + (mode == 1 ? 1 : mode == 2 || is_absolute ? 4 : 0);
}

enum call_kind x86_call_before(const uint8_t *code, uint64_t end_address, int32_t *distance)
{
	(void)end_address;
	uint8_t padded[CALL_BYTES + 1] = { 0 };
	const uint8_t *end = (uint8_t *)memcpy(padded, code, CALL_BYTES) + CALL_BYTES;
	*distance = (int32_t)code_word(end - 4);
	if (end[-X86_CALL_BYTES] == X86_CALL)
		return CALL_DIRECT;
	for (int length = 2; length < CALL_BYTES; length++)
		if (end[-length] == INDIRECT && (end[1 - length] >> 3 & 7) == 2 &&
		    1 + x86_operand_bytes(end + 1 - length) == length)
			return CALL_INDIRECT;
	return CALL_NONE;
}

/* In position-independent code, EBX holds the address of the global offset table. */
static uint64_t stub_slot(const uint8_t *code, uint64_t address, uint64_t got)
{
	(void)address;
	code += memcmp(code, ENDBR32, 4) == 0 ? 4 : 0;
	if (code[0] != INDIRECT || (code[1] != THROUGH_ADDRESS && code[1] != THROUGH_EBX))
		return 0;
	return (uint32_t)(code_word(code + 2) + (code[1] == THROUGH_EBX ? got : 0));
}

/* glibc makes a system call by calling the vDSO, just after it has put the number into EAX. */
static int system_call_before(const uint8_t *code)
{
	const uint8_t *end = code + SYSTEM_CALL_BYTES;
	int length = memcmp(end - 7, CALL_VDSO, 7) == 0  ? 7
		     : memcmp(end - 2, INT_0X80, 2) == 0 ? 2
							 : 0;
	for (const uint8_t *at = end - length - 5; length && at >= code; at--)
		if (*at == MOV_TO_EAX && code_word(at + 1) < 1024)
			return (int)code_word(at + 1);
	return -1;
}

bool x86_is_pause(const uint8_t *code)
{
	return code[0] == 0xf3 && code[1] == 0x90;
}

const struct arch arch_x86 = {
	.word_bytes = 4,
	.instruction_alignment = 1,
	.sp = ESP,
	.fp = EBP,
	.link = NO_REGISTER,
	.count = 8,
	.saved_count = 4,
	.saved = { EBX, EBP, ESI, EDI },
	.entry_code_bytes = 96,
	.first_stub_bytes = 16,
	.longest_stub_bytes = 16,
	.stub_alignment = 8,
	.arguments = { EBX, ECX, EDX, ESI, EDI, EBP },
	.number = NO_REGISTER,
	.result = EAX,
	.perf_mask = 0x1ff,
	.perf_pc = 8,
	.perf_order = { EAX, EBX, ECX, EDX, ESI, EDI, EBP, ESP },
	.call_before = x86_call_before,
	.is_pause = x86_is_pause,
	.stub_slot = stub_slot,
	.system_call_before = system_call_before,
};
