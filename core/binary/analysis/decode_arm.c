/* Decodes the instructions of 32-bit ARM, in both of its instruction sets. */
#include <capstone/capstone.h>

#include "base/text.h"
#include "binary/analysis/instruction.h"

#define WORD_BYTES 4L

enum {
	SP = 13,
	LR
};

static int number_of(unsigned name)
{
	if (name >= ARM_REG_R0 && name <= ARM_REG_R12)
		return (int)(name - ARM_REG_R0);
	return name == ARM_REG_SP   ? SP
	       : name == ARM_REG_LR ? LR
	       : name == ARM_REG_PC ? REGISTER_PC
				    : NO_REGISTER;
}

/* The register, if the operand is one and is not shifted. */
static int register_of(const cs_arm_op *operand)
{
	return operand->type == ARM_OP_REG && !operand->shift.type ? number_of(operand->reg)
								   : NO_REGISTER;
}

/* The program counter is not followed as a source, since nothing on the stack depends on it. */
static int source_of(int reg)
{
	return reg == REGISTER_PC ? NO_REGISTER : reg;
}

/* Follows an instruction that loads or stores a list of registers at rising addresses. */
static bool translate_list(const cs_insn *decoded, struct instruction *out)
{
	const cs_arm *detail = &decoded->detail->arm;
	unsigned id = decoded->id;
	bool is_push = id == ARM_INS_PUSH || id == ARM_INS_VPUSH;
	bool is_on_stack = is_push || id == ARM_INS_POP || id == ARM_INS_VPOP;
	bool is_below = is_push || id == ARM_INS_STMDB || id == ARM_INS_LDMDB ||
			id == ARM_INS_VSTMDB || id == ARM_INS_VLDMDB;
	if (!is_on_stack && !is_below && id != ARM_INS_LDM && id != ARM_INS_STM &&
	    id != ARM_INS_VLDMIA && id != ARM_INS_VSTMIA)
		return false;
	bool is_store = is_push || strstr(decoded->mnemonic, "stm");
	int base = is_on_stack ? SP : register_of(&detail->operands[0]);
	const cs_arm_op *list = detail->operands + !is_on_stack;
	int count = detail->op_count - !is_on_stack;
	bool is_double = list->reg >= ARM_REG_D0 && list->reg <= ARM_REG_D31;
	int64_t size_bytes = count * WORD_BYTES * (is_double ? 2 : 1);
	instruction_add(out, EFFECT_SET, REGISTER_SCRATCH, source_of(base),
			is_below ? -size_bytes : 0);
	if (is_on_stack || detail->writeback)
		instruction_add(out, EFFECT_SET, base, REGISTER_SCRATCH, is_below ? 0 : size_bytes);
	for (int i = 0; i < count; i++)
		instruction_add(out, is_store ? EFFECT_STORE : EFFECT_LOAD, register_of(&list[i]),
				REGISTER_SCRATCH, i * WORD_BYTES);
	return true;
}

/* Follows a load or a store, whose operand number `at` is the memory. */
static void translate_memory(const cs_insn *decoded, int at, struct instruction *out)
{
	const cs_arm *detail = &decoded->detail->arm;
	const arm_op_mem *memory = &detail->operands[at].mem;
	int base = source_of(number_of(memory->base));
	bool is_load = text_starts_with(decoded->mnemonic, "ld");
	bool is_plain = decoded->id == ARM_INS_LDR || decoded->id == ARM_INS_STR ||
			decoded->id == ARM_INS_LDRD || decoded->id == ARM_INS_STRD;
	instruction_add(out, EFFECT_SET, REGISTER_SCRATCH, memory->index ? NO_REGISTER : base,
			memory->disp);
	if (memory->base == ARM_REG_PC && !memory->index) {
		unsigned first = detail->operands[0].reg;
		uint64_t pc = decoded->address + (out->address & 1 ? 4 : 8);
		out->target = pc - pc % WORD_BYTES + (uint64_t)(int64_t)memory->disp;
		out->constant_bytes =
			at > 1 || (first >= ARM_REG_D0 && first <= ARM_REG_D31) ? 8 : 4;
	}
	const cs_arm_op *after = at + 1 < detail->op_count ? &detail->operands[at + 1] : NULL;
	bool is_vector = decoded->mnemonic[0] == 'v';
	if (after)
		instruction_add(out, EFFECT_SET, base,
				after->type == ARM_OP_IMM ? base : NO_REGISTER,
				after->subtracted && after->imm > 0 ? -after->imm : after->imm);
	else if (detail->writeback)
		instruction_add(out, EFFECT_SET, base, is_vector ? NO_REGISTER : REGISTER_SCRATCH,
				0);
	for (int i = 0; i < at; i++)
		if (is_plain)
			instruction_add(out, is_load ? EFFECT_LOAD : EFFECT_STORE,
					register_of(&detail->operands[i]), REGISTER_SCRATCH,
					i * WORD_BYTES);
		else if (is_load)
			instruction_change(out, register_of(&detail->operands[i]));
}

static void translate_arithmetic(const cs_insn *decoded, struct instruction *out)
{
	const cs_arm *detail = &decoded->detail->arm;
	if (detail->op_count < 2)
		return;
	unsigned id = decoded->id;
	int reg = register_of(&detail->operands[0]);
	/* With two operands, a Thumb instruction adds to its destination. */
	const cs_arm_op *last = &detail->operands[detail->op_count - 1];
	int base = source_of(register_of(last - 1));
	int other = source_of(register_of(last));
	bool is_add = id == ARM_INS_ADD || id == ARM_INS_ADDW;
	bool is_sum = is_add || id == ARM_INS_SUB || id == ARM_INS_SUBW;
	if ((id == ARM_INS_MOV || id == ARM_INS_MOVW) && last->type == ARM_OP_IMM)
		instruction_add(out, EFFECT_SET, reg, REGISTER_ZERO, last->imm);
	else if (id == ARM_INS_MOV)
		instruction_add(out, EFFECT_SET, reg, other, 0);
	else if (is_sum && last->type == ARM_OP_IMM)
		instruction_add(out, EFFECT_SET, reg, base,
				is_add ? last->imm : -(int64_t)last->imm);
	else if (is_sum && other != NO_REGISTER)
		instruction_add(out, is_add ? EFFECT_ADD : EFFECT_SUBTRACT, reg, base, other);
	else if (id != ARM_INS_CMP && id != ARM_INS_CMN && id != ARM_INS_TST && id != ARM_INS_TEQ)
		instruction_change(out, reg);
}

/*
 * An IT instruction makes up to four instructions conditional. It is described as a branch over
 * them, and they are described as unconditional.
 */
static uint64_t end_of_it_block(const cs_insn *decoded, const uint8_t *bytes)
{
	size_t at = decoded->size;
	for (size_t i = 1; i < strlen(decoded->mnemonic) && at < LONGEST_INSTRUCTION_BYTES; i++)
		at += bytes[at + 1] >= 0xe8 ? 4 : 2;
	return decoded->address + at;
}

static bool translate_flow(const cs_insn *decoded, const uint8_t *bytes, struct instruction *out)
{
	const cs_arm *detail = &decoded->detail->arm;
	const cs_arm_op *last = &detail->operands[MAX(detail->op_count, 1) - 1];
	uint64_t thumb = out->address & 1;
	uint64_t target = last->type == ARM_OP_IMM ? (uint32_t)last->imm | thumb : 0;
	switch (decoded->id) {
	case ARM_INS_BL:
	case ARM_INS_BLX:
		out->flow = FLOW_CALL;
		out->target = target ^ (target && decoded->id == ARM_INS_BLX);
		return true;
	case ARM_INS_IT:
		target = end_of_it_block(decoded, bytes) | thumb;
		/* fall through */
	case ARM_INS_CBZ:
	case ARM_INS_CBNZ:
		out->is_conditional = true;
		/* fall through */
	case ARM_INS_B:
		out->flow = FLOW_JUMP;
		out->target = target;
		return true;
	case ARM_INS_BX:
		/* "BX PC" switches from Thumb to ARM code, four bytes further on. */
		out->flow = register_of(last) == REGISTER_PC ? FLOW_JUMP : FLOW_COMPUTED;
		out->target = decoded->address + 4;
		instruction_add(out, EFFECT_SET, REGISTER_PC, source_of(register_of(last)), 0);
		return true;
	case ARM_INS_TBB:
	case ARM_INS_TBH:
		instruction_change(out, REGISTER_PC);
		return true;
	case ARM_INS_UDF:
	case ARM_INS_BKPT:
	case ARM_INS_TRAP:
		out->flow = FLOW_STOP;
		return true;
	default:
		return false;
	}
}

static void translate(const struct decoder *decoder, const cs_insn *decoded, const uint8_t *bytes,
		      struct instruction *out)
{
	const cs_arm *detail = &decoded->detail->arm;
	out->size_bytes = (uint8_t)decoded->size;
	out->is_conditional = detail->cc != ARM_CC_AL && detail->cc != ARM_CC_INVALID;
	out->is_padding = decoded->id == ARM_INS_NOP;
	out->is_system_call = decoded->id == ARM_INS_SVC;
	int at = cs_op_index(decoder->capstone, decoded, ARM_OP_MEM, 1);
	if (!translate_flow(decoded, bytes, out) && !translate_list(decoded, out)) {
		if (at >= 0)
			translate_memory(decoded, at, out);
		else
			translate_arithmetic(decoded, out);
	}
	/* Any instruction may write the program counter. */
	for (int i = 0; i < out->effect_count && out->flow != FLOW_JUMP; i++) {
		const struct effect *effect = &out->effects[i];
		if (effect->reg == REGISTER_PC && effect->kind != EFFECT_STORE)
			out->flow = effect->kind == EFFECT_SET && effect->base == LR
					    ? FLOW_RETURN
					    : FLOW_COMPUTED;
	}
}

void decode_arm(const struct decoder *decoder, const uint8_t *bytes, struct instruction *out)
{
	bool is_thumb = out->address & 1;
	cs_insn *decoded;
	cs_option(decoder->capstone, CS_OPT_MODE, is_thumb ? CS_MODE_THUMB : CS_MODE_ARM);
	/* Unlike cs_disasm_iter, this forgets an IT instruction that was decoded elsewhere. */
	if (!cs_disasm(decoder->capstone, bytes, WORD_BYTES, out->address - is_thumb, 1,
		       &decoded)) {
		out->size_bytes = is_thumb ? 2 : 4;
		out->flow = FLOW_STOP;
		return;
	}
	translate(decoder, decoded, bytes, out);
	cs_free(decoded, 1);
}
