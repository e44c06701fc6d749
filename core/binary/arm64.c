/* Describes arm64: its registers, and the instructions that unwinding and naming look for. */
#include "binary/arch.h"

#define SVC 0xd4000001
#define BTI_C 0xd503245f

static enum call_kind call_before(const uint8_t *code, uint64_t end_address, int32_t *distance)
{
	(void)end_address;
	uint32_t word = code_word(code + CALL_BYTES - 4);
	*distance = 4 * SIGN_EXTEND(word, 26) - 4;
	if (word >> 26 == 0x25) /* BL */
		return CALL_DIRECT;
	/* BLR, or one of its forms that check the pointer's signature */
	return (word & 0xfefff000) == 0xd63f0000 ? CALL_INDIRECT : CALL_NONE;
}

/* A stub starts with "ADRP X16, page" and "LDR X17, [X16, #n]". */
static uint64_t stub_slot(const uint8_t *code, uint64_t address, uint64_t got)
{
	(void)got;
	size_t at = code_word(code) == BTI_C ? 4 : 0;
	uint32_t page = code_word(code + at);
	uint32_t load = code_word(code + at + 4);
	if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
		return 0;
	int64_t pages = SIGN_EXTEND((page >> 5 & 0x7ffff) << 2 | (page >> 29 & 3), 21);
	return ((address + at) & ~0xfffULL) + (uint64_t)(pages * 4096) +
	       8ULL * (load >> 10 & 0xfff);
}

static int system_call_before(const uint8_t *code)
{
	return code_word(code + SYSTEM_CALL_BYTES - 4) == SVC ? 0 : -1;
}

/* YIELD, WFE, and ISB, which many spin loops prefer because YIELD does nothing on most CPUs. */
static bool is_pause(const uint8_t *code)
{
	uint32_t word = code_word(code);
	return word == 0xd503203f || word == 0xd503205f || word == 0xd5033fdf;
}

/* The code is "MOV X0, X19", "CBNZ X0, setcontext" and "B exit", perhaps after a NOP or a BTI. */
static bool ends_context(const uint8_t *code)
{
	code += code_word(code) >> 12 == 0xd5032 ? 4 : 0;
	return code_word(code) == 0xaa1303e0 && code[7] == 0xb5 && code[11] >> 2 == 5;
}

const struct arch arch_arm64 = {
	.word_bytes = 8,
	.instruction_alignment = 4,
	.sp = 31,
	.fp = 29,
	.link = 30,
	.count = 32,
	/* The unwind rules of ART's interpreters use the last three. */
	.saved_count = 5,
	.saved = { 29, 19, 20, 22, 25 },
	.entry_code_bytes = 96,
	.first_stub_bytes = 32,
	.longest_stub_bytes = 24,
	.stub_alignment = 4,
	.arguments = { 0, 1, 2, 3, 4, 5 },
	.number = 8,
	ARM_PERF_REGISTERS,
	.call_before = call_before,
	.ends_context = ends_context,
	.is_pause = is_pause,
	.stub_slot = stub_slot,
	.system_call_before = system_call_before,
};
