#include "binary/x86_64.h"

#include <string.h>

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define PUSH_RBP 0x55
#define RET 0xc3
#define RET_AND_POP 0xc2
#define BND 0xf2
#define CALL 0xe8
#define JMP 0xe9
#define PUSH_CONSTANT 0x68
#define INDIRECT 0xff
#define JMP_THROUGH_SLOT "\xff\x25"
#define SYSCALL "\x0f\x05"
#define MOV_TO_EAX 0xb8
#define CLEAR_EAX "\x31\xc0"
#define SUB_BYTE_FROM_SP "\x48\x83\xec"
#define SUB_FROM_SP "\x48\x81\xec"
#define MOV_TO_R11 "\x41\xbb"

#define STARTS(code, with) (memcmp(code, with, sizeof(with) - 1) == 0)

static int32_t read_distance(const uint8_t *code)
{
	int32_t distance;
	memcpy(&distance, code, sizeof(distance));
	return distance;
}

/* The length of an instruction that is an opcode and these operand bytes. */
static int length_of(uint8_t modrm, uint8_t sib)
{
	int mode = modrm >> 6;
	bool has_sib = mode != 3 && (modrm & 7) == 4;
	bool absolute = mode == 0 && ((has_sib ? sib : modrm) & 7) == 5;
	return 2 + has_sib + (mode == 1 ? 1 : mode == 2 || absolute ? 4 : 0);
}

enum call_kind x86_call_before(const uint8_t *code, int32_t *distance)
{
	const uint8_t *end = code + CALL_BYTES;
	*distance = read_distance(end - 4);
	if (end[-5] == CALL)
		return CALL_DIRECT;
	for (int length = 2; length < CALL_BYTES; length++)
		if (end[-length] == INDIRECT && (end[1 - length] >> 3 & 7) == 2 &&
		    length_of(end[1 - length], length > 2 ? end[2 - length] : 0) == length)
			return CALL_INDIRECT;
	return CALL_NONE;
}

static bool sets_frame_pointer(const uint8_t *code)
{
	return STARTS(code, "\x48\x89\xe5") || STARTS(code, "\x48\x8b\xec");
}

int x86_pushed_at(const uint8_t *code)
{
	if (sets_frame_pointer(code))
		return sizeof(uint64_t);
	return STARTS(code, ENDBR64) || (code[0] == PUSH_RBP && sets_frame_pointer(code + 1)) ||
			       code[0] == RET || code[0] == RET_AND_POP
		       ? 0
		       : -1;
}

bool x86_have_prologue_ahead(const uint8_t *code)
{
	for (size_t i = 0; i + 4 <= LOOKAHEAD_BYTES && code[i] != RET; i++)
		if (code[i] == PUSH_RBP && sets_frame_pointer(code + i + 1))
			return true;
	return false;
}

/* A lazy stub pushes its number, and then jumps to the first one. */
int x86_pushed_in_stub(const uint8_t *code)
{
	code += code[0] == BND;
	if (code[0] == JMP)
		return sizeof(uint64_t);
	return STARTS(code, JMP_THROUGH_SLOT) || STARTS(code, ENDBR64) ||
			       STARTS(code, MOV_TO_R11) || code[0] == PUSH_CONSTANT
		       ? 0
		       : -1;
}

bool x86_stub_slot(const uint8_t *code, size_t size_bytes, int64_t *distance)
{
	const size_t jump_bytes = 6;
	size_t at = size_bytes >= 4 && STARTS(code, ENDBR64) ? 4 : 0;
	at += at + 2 <= size_bytes && STARTS(code + at, MOV_TO_R11) ? 6 : 0;
	at += at < size_bytes && code[at] == BND;
	if (at + jump_bytes > size_bytes || !STARTS(code + at, JMP_THROUGH_SLOT))
		return false;
	*distance = (int64_t)(at + jump_bytes) + read_distance(code + at + 2);
	return true;
}

bool x86_only_jump(const uint8_t *code, size_t size_bytes, int64_t *distance)
{
	size_t at = size_bytes >= 4 && STARTS(code, ENDBR64) ? 4 : 0;
	if (size_bytes != at + 5 || code[at] != JMP)
		return false;
	*distance = (int64_t)size_bytes + read_distance(code + at + 1);
	return true;
}

/* A move into EAX from a register or from memory. */
static bool loads_eax(const uint8_t *code)
{
	return (code[0] == 0x89 && (code[1] & 0xc7) == 0xc0) ||
	       (code[0] == 0x8b && !(code[1] & 0x38));
}

int x86_system_call_before(const uint8_t *code)
{
	int end = LOOKBEHIND_BYTES - (int)strlen(SYSCALL);
	for (int at = end - 2; at >= 0 && STARTS(code + end, SYSCALL); at--) {
		/* With this prefix, the same bytes are about R8. */
		if (at && (code[at - 1] & 0xf1) == 0x41)
			continue;
		if (code[at] == MOV_TO_EAX && at + 5 <= end &&
		    (uint32_t)read_distance(code + at + 1) < 1024)
			return read_distance(code + at + 1);
		if (STARTS(code + at, CLEAR_EAX))
			return 0;
		if (loads_eax(code + at) || STARTS(code + at, SYSCALL))
			break;
	}
	return -1;
}

int32_t x86_frame_bytes(const uint8_t *code)
{
	for (int at = 0; at + 7 <= LOOKAHEAD_BYTES; at++) {
		if (STARTS(code + at, SUB_BYTE_FROM_SP))
			return (int8_t)code[at + 3];
		if (STARTS(code + at, SUB_FROM_SP))
			return read_distance(code + at + 3);
	}
	return 0;
}
