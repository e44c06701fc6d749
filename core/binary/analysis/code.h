/*
 * Reads and decodes the machine code of one image, and keeps the most recent results. Addresses are
 * link-time addresses. The address of an instruction has bit 0 set if it is Thumb code.
 * [the thread of the image]
 */
#pragma once

#include "base/buffer.h"
#include "binary/analysis/instruction.h"
#include "binary/image.h"

struct code;

/* The image must outlive the result. Returns NULL if its architecture is not known. */
struct code *code_open(const struct image *image);
void code_close(struct code *code);
const struct image *code_image(const struct code *code);

/* The result is valid until the next call. Where there is no code, it has FLOW_STOP. */
const struct instruction *code_decode(struct code *code, uint64_t address);

struct disassembled {
	struct instruction instruction;
	uint64_t slot; /* the fixed place from which a call or a jump takes its target, or 0 */
};

/*
 * Decodes an instruction for people, and appends its text, in Intel's syntax on x86. Bytes that
 * Capstone cannot decode are given as bytes. The address must lie in an executable segment.
 */
struct disassembled code_disassemble(struct code *code, uint64_t address, struct buffer *text);
/* Counts the calls of code_decode so far, so that callers can limit their work. */
uint64_t code_work(const struct code *code);
/* Sets bit 0 of an address if the code there looks like Thumb code. */
uint64_t code_guess_mode(struct code *code, uint64_t address);
/* The executable segment that holds an address, or NULL. */
const struct segment *code_segment(const struct code *code, uint64_t address);
