/* Describes 32-bit ARM: its registers, and the ARM and Thumb instructions that matter here. */
#include "binary/arch.h"

#define A32_SVC 0x0f000000 /* without the four bits of its condition */
#define A32_NOP 0xe320f000 /* As Thumb code, this would be a call. */
#define THUMB_SVC 0xdf00

/* It is not known whether the code is ARM or Thumb, so both are tried. */
static enum call_kind call_before(const uint8_t *code, uint64_t end_address, int32_t *distance)
{
	uint32_t word = code_word(code + CALL_BYTES - 4);
	uint32_t first = word & 0xffff;
	uint32_t second = word >> 16;
	if (word == A32_NOP)
		return CALL_NONE;
	if ((first & 0xf800) == 0xf000 && (second & 0xc000) == 0xc000) { /* Thumb's BL and BLX */
		uint32_t sign = first >> 10 & 1;
		uint32_t high = (~(second >> 13 ^ sign) & 1) << 1 | (~(second >> 11 ^ sign) & 1);
		uint32_t halves =
			sign << 23 | high << 21 | (first & 0x3ff) << 11 | (second & 0x7ff);
		*distance = 2 * SIGN_EXTEND(halves, 24);
		*distance -= second & 0x1000 ? 0 : (int32_t)(end_address % 4);
		return CALL_DIRECT;
	}
	bool is_aligned = end_address % 4 == 0;
	if ((second & 0xff87) == 0x4780 ||
	    (is_aligned && (word & 0x0ffffff0) == 0x012fff30)) /* BLX to a register */
		return CALL_INDIRECT;
	bool to_thumb = word >> 25 == 0x7d;
	*distance = 4 * SIGN_EXTEND(word, 24) + 4 + (to_thumb && word >> 24 & 1 ? 2 : 0);
	return is_aligned && (to_thumb || (word >> 24 & 0xf) == 0xb) ? CALL_DIRECT : CALL_NONE;
}

/* Decodes an immediate operand, which is a byte that is rotated to the right. */
static uint32_t constant_of(uint32_t word)
{
	uint32_t turn = 2 * (word >> 8 & 0xf);
	return (word & 0xff) >> turn | (word & 0xff) << (-turn & 31);
}

/* A stub is "ADD IP, PC, #n", then "ADD IP, IP, #n" once or twice, then "LDR PC, [IP, #n]". */
static uint64_t stub_slot(const uint8_t *code, uint64_t address, uint64_t got)
{
	(void)got;
	if (code_word(code) >> 12 != 0xe28fc)
		return 0;
	uint32_t slot = (uint32_t)address + 8 + constant_of(code_word(code));
	size_t at = 4;
	for (; at < STUB_BYTES - 4 && code_word(code + at) >> 12 == 0xe28cc; at += 4)
		slot += constant_of(code_word(code + at));
	return code_word(code + at) >> 12 == 0xe5bcf ? slot + (code_word(code + at) & 0xfff) : 0;
}

static int system_call_before(const uint8_t *code)
{
	uint32_t word = code_word(code + SYSTEM_CALL_BYTES - 4);
	return (word & 0x0fffffff) == A32_SVC || word >> 16 == THUMB_SVC ? 0 : -1;
}

/* The code is "MOVS R0, R4", "BNE setcontext" and "B exit". */
static bool ends_context(const uint8_t *code)
{
	return code_word(code) == 0xe1b00004 && code[7] == 0x1a && code[11] == 0xea;
}

const struct arch arch_arm = {
	.word_bytes = 4,
	.instruction_alignment = 2,
	.sp = 13,
	.fp = 11,
	.link = 14,
	.count = 15,
	.saved_count = 7,
	.saved = { 4, 5, 6, 7, 8, 10, 11 },
	.thumb_bit = 1,
	.entry_code_bytes = 48,
	.first_stub_bytes = 20,
	.longest_stub_bytes = 24,
	.stub_alignment = 4,
	.arguments = { 0, 1, 2, 3, 4, 5 },
	.number = 7,
	ARM_PERF_REGISTERS,
	.call_before = call_before,
	.ends_context = ends_context,
	.stub_slot = stub_slot,
	.system_call_before = system_call_before,
};
