/*
 * Describes a machine instruction by the little that unwinding needs: where execution goes next,
 * and what happens to the integer registers. Capstone decodes the instruction, and one file for
 * each architecture turns the result into this form.
 */
#pragma once

#include "binary/arch.h"

/* Registers have their DWARF numbers. These follow the real ones. */
enum {
	REGISTER_PC = ARCH_REGISTERS,
	REGISTER_SCRATCH, /* holds a value between two effects of one instruction */
	REGISTER_ZERO,    /* always holds 0, so a constant is an offset from it */
	REGISTER_COUNT
};

enum effect_kind {
	EFFECT_SET,      /* reg = base + offset */
	EFFECT_ADD,      /* reg = base + the register whose number is `offset` */
	EFFECT_SUBTRACT, /* reg = base - the register whose number is `offset` */
	EFFECT_LOAD,     /* reg = the word at base + offset */
	EFFECT_STORE,    /* the word at base + offset = reg */
	EFFECT_CHANGE    /* reg gets a value that is not followed */
};

struct effect {
	uint8_t kind, reg, base;
	int32_t offset;
};

enum flow {
	FLOW_NEXT,
	FLOW_JUMP,      /* to `target` */
	FLOW_CALL,      /* to `target`, or 0 if it is indirect; it leaves the stack as it was */
	FLOW_RETURN,    /* to REGISTER_PC */
	FLOW_COMPUTED,  /* a jump to REGISTER_PC: a switch, a tail call or a return */
	FLOW_TAIL_CALL, /* a jump through a stub or a fixed slot, which must lead to a function */
	FLOW_STOP       /* a trap, or bytes that are no instruction */
};

/* One ARM instruction can load 16 registers and move the stack pointer. */
#define MOST_EFFECTS 18
#define LONGEST_INSTRUCTION_BYTES 16
#define INSTRUCTION_READ_BYTES (LONGEST_INSTRUCTION_BYTES + 2)

struct instruction {
	uint64_t address; /* bit 0 is set in Thumb code, here and in `target` */
	uint64_t target;
	uint8_t size_bytes;
	uint8_t constant_bytes; /* ARM code loads this much from `target`, which is amid the code */
	uint8_t flow;
	bool is_conditional; /* execution may also go on to the next instruction */
	bool is_padding, is_system_call, adds_registers;
	bool calls_by_slot; /* an indirect call through a fixed slot, as to another module */
	uint8_t effect_count;
	struct effect effects[MOST_EFFECTS];
};

/* The rest is for the decoders. */
struct decoder {
	const struct arch *arch;
	size_t capstone;         /* the handle */
	struct cs_insn *decoded; /* Capstone's buffer */
};

/*
 * Fills in an instruction that is zero apart from its address. `bytes` has at least
 * INSTRUCTION_READ_BYTES.
 */
typedef void decode_function(const struct decoder *decoder, const uint8_t *bytes,
			     struct instruction *out);
decode_function decode_x86, decode_arm64, decode_arm;

/* Appends an effect. If its base is not an integer register, a written register only changes. */
static inline void instruction_add(struct instruction *instruction, enum effect_kind kind, int reg,
				   int base, int64_t offset)
{
	bool is_followed = base != NO_REGISTER && offset == (int32_t)offset;
	if (reg == NO_REGISTER || instruction->effect_count == MOST_EFFECTS ||
	    (kind == EFFECT_STORE && !is_followed))
		return;
	instruction->effects[instruction->effect_count++] =
		is_followed ? (struct effect){ kind, (uint8_t)reg, (uint8_t)base, (int32_t)offset }
			    : (struct effect){ EFFECT_CHANGE, (uint8_t)reg, 0, 0 };
}

static inline void instruction_change(struct instruction *instruction, int reg)
{
	instruction_add(instruction, EFFECT_CHANGE, reg, NO_REGISTER, 0);
}

static inline uint64_t instruction_next(const struct instruction *instruction)
{
	return instruction->address + instruction->size_bytes;
}
