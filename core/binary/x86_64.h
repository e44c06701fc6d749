/* Recognises the x86-64 instructions that show where a function keeps its return address. */
#pragma once

#include "binary/arch.h"

/* How much code these functions are given, unless they take a size. */
#define X86_LOOKAHEAD_BYTES 48

/*
 * If the code is part of a prologue that sets up the frame pointer, or is a return, gives the
 * number of bytes between the stack pointer and the return address. Otherwise gives -1.
 */
int x86_pushed_at(const uint8_t *code);
/* Gives the same for an instruction of a PLT stub. It needs only 8 bytes. */
int x86_pushed_in_stub(const uint8_t *code);
/* Whether a prologue that sets up the frame pointer starts soon, with no return before it. */
bool x86_have_prologue_ahead(const uint8_t *code);
/* Whether a function consists only of a jump that goes `distance` bytes from its start. */
bool x86_only_jumps_by(const uint8_t *code, size_t size_bytes, int64_t distance);
