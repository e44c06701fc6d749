/* The few x86-64 instructions that say where a return address lies, or whether a word is one. */
#ifndef STACKS_INSTRUCTIONS_H
#define STACKS_INSTRUCTIONS_H

#include <stdbool.h>

#include "base/util.h"

#define CALL_BYTES 8 /* before a return address */
#define LOOKAHEAD_BYTES 48
#define LOOKBEHIND_BYTES 32

enum call_kind {
	CALL_NONE,
	CALL_INDIRECT,
	CALL_DIRECT
};

/* A direct call's target is the return address plus *distance. */
enum call_kind instructions_call_before(const uint8_t *code, int32_t *distance);
/* In a frame pointer's prologue, or at a return: the bytes between SP and the return address. Else
 * -1. */
int instructions_pushed_at(const uint8_t *code);
/* Whether such a prologue starts soon, with no return before it. */
bool instructions_have_prologue_ahead(const uint8_t *code);
/* The same as instructions_pushed_at, for an instruction of a PLT stub. */
int instructions_pushed_in_stub(const uint8_t *code);
/* Where a stub's jump reads its target, from the stub's start; false if it has no such jump. */
bool instructions_stub_slot(const uint8_t *code, size_t size_bytes, int64_t *distance);
/* Where a function that is only a jump goes, from its start. */
bool instructions_only_jump(const uint8_t *code, size_t size_bytes, int64_t *distance);

/* The number that the code sets for the system call which ends its LOOKBEHIND_BYTES; else -1. */
int instructions_system_call_before(const uint8_t *code);
/* What the prologue in these LOOKAHEAD_BYTES subtracts from SP; 0 if it has no such instruction. */
int32_t instructions_frame_bytes(const uint8_t *code);

#endif
