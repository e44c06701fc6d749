/* The few x86-64 instructions that say where a return address lies, or whether a word is one. */
#ifndef BINARY_X86_H
#define BINARY_X86_H

#include <stdbool.h>

#include "base/util.h"
#include "binary/arch.h"

#define LOOKAHEAD_BYTES 48
#define LOOKBEHIND_BYTES 32

/* A direct call's target is the return address plus *distance. */
enum call_kind x86_call_before(const uint8_t *code, int32_t *distance);
/* In a frame pointer's prologue, or at a return: the bytes between SP and the return address. Else
 * -1. */
int x86_pushed_at(const uint8_t *code);
/* Whether such a prologue starts soon, with no return before it. */
bool x86_have_prologue_ahead(const uint8_t *code);
/* The same as x86_pushed_at, for an instruction of a PLT stub. */
int x86_pushed_in_stub(const uint8_t *code);
/* Where a stub's jump reads its target, from the stub's start; false if it has no such jump. */
bool x86_stub_slot(const uint8_t *code, size_t size_bytes, int64_t *distance);
/* Where a function that is only a jump goes, from its start. */
bool x86_only_jump(const uint8_t *code, size_t size_bytes, int64_t *distance);

/* The number that the code sets for the system call which ends its LOOKBEHIND_BYTES; else -1. */
int x86_system_call_before(const uint8_t *code);
/* What the prologue in these LOOKAHEAD_BYTES subtracts from SP; 0 if it has no such instruction. */
int32_t x86_frame_bytes(const uint8_t *code);

#endif
