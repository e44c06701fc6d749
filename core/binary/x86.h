/* Recognises a few instructions by their bytes, which are the same in 32-bit and 64-bit x86 code.
 */
#pragma once

#include "binary/arch.h"

#define X86_CALL 0xe8 /* the opcode of a direct call */
#define X86_CALL_BYTES 5
/* The 32-bit vDSO pushes three registers above its return address before it enters the kernel. */
#define X86_VDSO_RETURN_AT 12

/* This is arch.call_before for both architectures. */
enum call_kind x86_call_before(const uint8_t *code, uint64_t end_address, int32_t *distance);
/* The length of the operand that begins with this ModRM byte. It may read the next byte too. */
int x86_operand_bytes(const uint8_t *modrm);
bool x86_is_pause(const uint8_t *code);
