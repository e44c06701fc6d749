#include "binary/arm.h"

#include <string.h>

#define A64_SVC 0xd4000001
#define A64_MOV_SIGRETURN_TO_X8 0xd2801168
#define A64_BTI_C 0xd503245f
#define A32_SVC 0x0f000000 /* under any condition */
#define THUMB_SVC 0xdf00

static uint32_t word_at(const uint8_t *code)
{
	uint32_t word;
	memcpy(&word, code, sizeof(word));
	return word;
}

static int32_t signed_bits(uint32_t value, int count)
{
	return (int32_t)(value << (32 - count)) >> (32 - count);
}

enum call_kind arm64_call_before(const uint8_t *code, int32_t *distance)
{
	uint32_t word = word_at(code + CALL_BYTES - 4);
	*distance = 4 * signed_bits(word, 26) - 4;
	if (word >> 26 == 0x25) /* BL */
		return CALL_DIRECT;
	/* BLR, and its forms that check a signature. */
	return (word & 0xfefff000) == 0xd63f0000 ? CALL_INDIRECT : CALL_NONE;
}

/* Which set the code is in is not known here, so each is tried. */
enum call_kind arm_call_before(const uint8_t *code, uint64_t return_address, int32_t *distance)
{
	uint32_t word = word_at(code + CALL_BYTES - 4);
	uint32_t first = word & 0xffff;
	uint32_t second = word >> 16;
	if ((first & 0xf800) == 0xf000 && (second & 0xc000) == 0xc000) { /* Thumb's BL and BLX */
		uint32_t sign = first >> 10 & 1;
		uint32_t high = (~(second >> 13 ^ sign) & 1) << 1 | (~(second >> 11 ^ sign) & 1);
		*distance = 2 * signed_bits(sign << 23 | high << 21 | (first & 0x3ff) << 11 |
						    (second & 0x7ff),
					    24);
		*distance -= second & 0x1000 ? 0 : (int32_t)(return_address % 4);
		return CALL_DIRECT;
	}
	bool is_aligned = return_address % 4 == 0;
	if ((second & 0xff87) == 0x4780 ||
	    (is_aligned && (word & 0x0ffffff0) == 0x012fff30)) /* BLX to a register */
		return CALL_INDIRECT;
	bool to_thumb = word >> 25 == 0x7d;
	*distance = 4 * signed_bits(word, 24) + 4 + (to_thumb && word >> 24 & 1 ? 2 : 0);
	return is_aligned && (to_thumb || (word >> 24 & 0xf) == 0xb) ? CALL_DIRECT : CALL_NONE;
}

/* ADRP X16, and LDR X17 from that. */
uint64_t arm64_stub_slot(const uint8_t *code, uint64_t address)
{
	size_t at = word_at(code) == A64_BTI_C ? 4 : 0;
	uint32_t page = word_at(code + at);
	uint32_t load = word_at(code + at + 4);
	if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
		return 0;
	int64_t pages = signed_bits((page >> 5 & 0x7ffff) << 2 | (page >> 29 & 3), 21);
	return ((address + at) & ~0xfffULL) + (uint64_t)(pages * 4096) +
	       8ULL * (load >> 10 & 0xfff);
}

static uint32_t constant_of(uint32_t word)
{
	uint32_t turn = 2 * (word >> 8 & 0xf);
	return (word & 0xff) >> turn | (word & 0xff) << (-turn & 31);
}

/* ADD IP, PC; ADD IP, IP, once or twice; and LDR PC from that. */
uint64_t arm_stub_slot(const uint8_t *code, uint64_t address)
{
	if (word_at(code) >> 12 != 0xe28fc)
		return 0;
	uint32_t slot = (uint32_t)address + 8 + constant_of(word_at(code));
	size_t at = 4;
	for (; at < ARM_STUB_BYTES - 4 && word_at(code + at) >> 12 == 0xe28cc; at += 4)
		slot += constant_of(word_at(code + at));
	return word_at(code + at) >> 12 == 0xe5bcf ? slot + (word_at(code + at) & 0xfff) : 0;
}

bool arm_ends_in_system_call(const uint8_t *end)
{
	uint32_t word = word_at(end - 4);
	return word == A64_SVC || (word & 0x0fffffff) == A32_SVC || word >> 16 == THUMB_SVC;
}

bool arm64_returns_from_signal(const uint32_t *code)
{
	return code[0] == A64_MOV_SIGRETURN_TO_X8 && code[1] == A64_SVC;
}
