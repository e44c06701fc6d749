/* Decodes the instructions of arm64. */
#include <capstone/capstone.h>

#include "base/text.h"
#include "binary/analysis/instruction.h"

enum {
	FP = 29,
	LR,
	SP
};

/* The number of an integer register, or of the register that a 32-bit one is half of. */
static int number_of(unsigned name)
{
	if (name >= ARM64_REG_X0 && name <= ARM64_REG_X28)
		return (int)(name - ARM64_REG_X0);
	if (name >= ARM64_REG_W0 && name <= ARM64_REG_W30)
		return (int)(name - ARM64_REG_W0);
	return name == ARM64_REG_X29   ? FP
	       : name == ARM64_REG_X30 ? LR
	       : name == ARM64_REG_SP  ? SP
				       : NO_REGISTER;
}

static int any_register(const cs_arm64_op *operand)
{
	return operand->type == ARM64_OP_REG ? number_of(operand->reg) : NO_REGISTER;
}

/* The register, if the operand is the whole of one and is not shifted. */
static int whole_register(const cs_arm64_op *operand)
{
	bool is_half = operand->reg >= ARM64_REG_W0 && operand->reg <= ARM64_REG_W30;
	return is_half || operand->shift.value ? NO_REGISTER : any_register(operand);
}

static int64_t constant_of(const cs_arm64_op *operand)
{
	return (int64_t)((uint64_t)operand->imm << (operand->shift.value & 63));
}

static bool translate_flow(const cs_insn *decoded, struct instruction *out)
{
	const cs_arm64 *detail = &decoded->detail->arm64;
	const cs_arm64_op *last = &detail->operands[MAX(detail->op_count, 1) - 1];
	switch (decoded->id) {
	case ARM64_INS_RET:
	case ARM64_INS_BR:
		out->flow = decoded->id == ARM64_INS_RET ? FLOW_RETURN : FLOW_COMPUTED;
		instruction_add(out, EFFECT_SET, REGISTER_PC,
				detail->op_count ? whole_register(last) : LR, 0);
		return true;
	case ARM64_INS_BL:
	case ARM64_INS_BLR:
		out->flow = FLOW_CALL;
		out->target = decoded->id == ARM64_INS_BL ? (uint64_t)last->imm : 0;
		return true;
	case ARM64_INS_B:
	case ARM64_INS_CBZ:
	case ARM64_INS_CBNZ:
	case ARM64_INS_TBZ:
	case ARM64_INS_TBNZ:
		out->flow = FLOW_JUMP;
		out->is_conditional = strcmp(decoded->mnemonic, "b") != 0;
		out->target = (uint64_t)last->imm;
		return true;
	case ARM64_INS_BRK:
	case ARM64_INS_HLT:
		out->flow = FLOW_STOP;
		return true;
	default:
		return false;
	}
}

/* Follows a load or a store, whose operand number `at` is the memory. */
static void translate_memory(const cs_insn *decoded, int at, struct instruction *out)
{
	const cs_arm64 *detail = &decoded->detail->arm64;
	const arm64_op_mem *memory = &detail->operands[at].mem;
	int base = number_of(memory->base);
	bool is_load = text_starts_with(decoded->mnemonic, "ld");
	bool is_plain =
		!memory->index && (decoded->id == ARM64_INS_LDR || decoded->id == ARM64_INS_STR ||
				   decoded->id == ARM64_INS_LDP || decoded->id == ARM64_INS_STP ||
				   decoded->id == ARM64_INS_LDUR || decoded->id == ARM64_INS_STUR);
	instruction_add(out, EFFECT_SET, REGISTER_SCRATCH, base, memory->disp);
	for (int i = 0; i < at; i++) {
		const cs_arm64_op *operand = &detail->operands[i];
		if (is_plain && whole_register(operand) != NO_REGISTER)
			instruction_add(out, is_load ? EFFECT_LOAD : EFFECT_STORE,
					whole_register(operand), REGISTER_SCRATCH, 8L * i);
		else if (is_load)
			instruction_change(out, any_register(operand));
	}
	const cs_arm64_op *after = at + 1 < detail->op_count ? &detail->operands[at + 1] : NULL;
	if (after)
		instruction_add(out, EFFECT_SET, base,
				after->type == ARM64_OP_IMM ? base : NO_REGISTER,
				(int32_t)after->imm);
	else if (detail->writeback)
		instruction_add(out, EFFECT_SET, base, REGISTER_SCRATCH, 0);
}

static void translate_arithmetic(const cs_insn *decoded, struct instruction *out)
{
	const cs_arm64 *detail = &decoded->detail->arm64;
	const cs_arm64_op *operands = detail->operands;
	int reg = whole_register(&operands[0]);
	bool is_add = decoded->id == ARM64_INS_ADD;
	bool is_sum = (is_add || decoded->id == ARM64_INS_SUB) && detail->op_count == 3 &&
		      reg != NO_REGISTER;
	/* A frame of more than 4K is made by adding a register that was set to a constant. */
	if ((decoded->id == ARM64_INS_MOV || decoded->id == ARM64_INS_MOVZ) &&
	    operands[1].type == ARM64_OP_IMM)
		instruction_add(out, EFFECT_SET, any_register(&operands[0]), REGISTER_ZERO,
				constant_of(&operands[1]));
	else if (decoded->id == ARM64_INS_MOV && reg != NO_REGISTER)
		instruction_add(out, EFFECT_SET, reg, whole_register(&operands[1]), 0);
	else if (is_sum && operands[2].type == ARM64_OP_IMM)
		instruction_add(out, EFFECT_SET, reg, whole_register(&operands[1]),
				is_add ? constant_of(&operands[2]) : -constant_of(&operands[2]));
	else if (is_sum && whole_register(&operands[2]) != NO_REGISTER)
		instruction_add(out, is_add ? EFFECT_ADD : EFFECT_SUBTRACT, reg,
				whole_register(&operands[1]), whole_register(&operands[2]));
	else if (detail->op_count && !text_starts_with(decoded->mnemonic, "cm") &&
		 !text_starts_with(decoded->mnemonic, "ccm") && decoded->id != ARM64_INS_TST)
		instruction_change(out, any_register(&operands[0]));
}

/*
 * Capstone 4 knows neither pointer authentication nor SVE. Only these of their instructions matter,
 * so they are decoded here, whichever version there is. Returns false for any other.
 */
static bool translate_newer_instruction(uint32_t word, struct instruction *out)
{
	if ((word & 0xfffffbff) == 0xd65f0bff) { /* RETAA and RETAB */
		out->flow = FLOW_RETURN;
		instruction_add(out, EFFECT_SET, REGISTER_PC, LR, 0);
	} else if ((word & 0xfedff800) == 0xd61f0800) { /* BRAA, BLRAA and their variants */
		out->flow = word & BIT(21) ? FLOW_CALL : FLOW_COMPUTED;
		instruction_change(out, REGISTER_PC);
	} else if ((word & 0xffa0f800) == 0x04205000) { /* ADDVL and ADDPL */
		instruction_change(out, (int)(word & 31));
	} else if (word >> 16 == 0) { /* UDF */
		out->flow = FLOW_STOP;
		out->is_padding = !word;
	} else {
		return (word & 0xffffc000) ==
		       0xdac10000; /* Signing a pointer leaves it a pointer. */
	}
	return true;
}

void decode_arm64(const struct decoder *decoder, const uint8_t *bytes, struct instruction *out)
{
	cs_insn *decoded = decoder->decoded;
	out->size_bytes = 4;
	/* An instruction that Capstone rejects is taken to go on to the next. */
	if (translate_newer_instruction(code_word(bytes), out) ||
	    !cs_disasm_iter(decoder->capstone, &bytes, &(size_t){ out->size_bytes },
			    &(uint64_t){ out->address }, decoded) ||
	    translate_flow(decoded, out))
		return;
	out->is_padding = decoded->id == ARM64_INS_NOP;
	out->is_system_call = decoded->id == ARM64_INS_SVC;
	out->adds_registers = decoded->id == ARM64_INS_ADD &&
			      decoded->detail->arm64.operands[2].type == ARM64_OP_REG;
	int at = cs_op_index(decoder->capstone, decoded, ARM64_OP_MEM, 1);
	if (at >= 0)
		translate_memory(decoded, at, out);
	else
		translate_arithmetic(decoded, out);
}
