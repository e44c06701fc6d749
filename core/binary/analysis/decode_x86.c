/* Decodes the instructions of x86-64 and of 32-bit x86. */
#include <capstone/capstone.h>

#include "binary/analysis/instruction.h"
#include "binary/x86.h"

#define TWO_BYTE_OPCODE 0x0f
#if CS_API_MAJOR < 5
#define X86_INS_UD1 X86_INS_UD2B
#endif

/* Capstone's names for each register and its parts, in the order in which perf numbers them. */
#define PARTS(number, ...) PARTS_(number + 1, __VA_ARGS__)
#define PARTS_(n, r64, r32, r16, r8) \
	[X86_REG_##r64] = (n), [X86_REG_##r32] = (n), [X86_REG_##r16] = (n), [X86_REG_##r8] = (n)
#define NUMBERED(n) PARTS((n) + 8, R##n, R##n##D, R##n##W, R##n##B)
static const uint8_t perf_numbers[X86_REG_ENDING] = {
	PARTS(0, RAX, EAX, AX, AL),
	PARTS(1, RBX, EBX, BX, BL),
	PARTS(2, RCX, ECX, CX, CL),
	PARTS(3, RDX, EDX, DX, DL),
	PARTS(4, RSI, ESI, SI, SIL),
	PARTS(5, RDI, EDI, DI, DIL),
	PARTS(6, RBP, EBP, BP, BPL),
	PARTS(7, RSP, ESP, SP, SPL),
	NUMBERED(8),
	NUMBERED(9),
	NUMBERED(10),
	NUMBERED(11),
	NUMBERED(12),
	NUMBERED(13),
	NUMBERED(14),
	NUMBERED(15),
};

static int number_of(const struct arch *arch, unsigned name)
{
	return name < X86_REG_ENDING && perf_numbers[name]
		       ? arch->perf_order[perf_numbers[name] - 1]
		       : NO_REGISTER;
}

/* The register, if the operand is the whole of one. */
static int whole_register(const struct arch *arch, const cs_x86_op *operand)
{
	return operand->type == X86_OP_REG && operand->size == arch->word_bytes
		       ? number_of(arch, operand->reg)
		       : NO_REGISTER;
}

/* The base register, if the operand is memory at a fixed distance from one. */
static int base_of(const struct arch *arch, const cs_x86_op *operand)
{
	bool has_index = operand->mem.index && operand->mem.index != X86_REG_EIZ;
	return operand->type == X86_OP_MEM && !has_index && !operand->mem.segment
		       ? number_of(arch, operand->mem.base)
		       : NO_REGISTER;
}

static bool is_fixed_slot(const cs_x86_op *operand)
{
	return operand->type == X86_OP_MEM && !operand->mem.index &&
	       (operand->mem.base == X86_REG_RIP || !operand->mem.base);
}

static void read_operand(const struct arch *arch, const cs_x86_op *operand, int into,
			 struct instruction *out)
{
	if (operand->type == X86_OP_MEM && operand->size == arch->word_bytes)
		instruction_add(out, EFFECT_LOAD, into, base_of(arch, operand), operand->mem.disp);
	else
		instruction_add(out, EFFECT_SET, into, whole_register(arch, operand), 0);
}

static void move_sp(const struct arch *arch, int64_t bytes, struct instruction *out)
{
	instruction_add(out, EFFECT_SET, arch->sp, arch->sp, bytes);
}

static void push_scratch(const struct arch *arch, struct instruction *out)
{
	move_sp(arch, -arch->word_bytes, out);
	instruction_add(out, EFFECT_STORE, REGISTER_SCRATCH, arch->sp, 0);
}

static void pop(const struct arch *arch, int into, struct instruction *out)
{
	instruction_add(out, EFFECT_LOAD, into, arch->sp, 0);
	if (into != arch->sp)
		move_sp(arch, arch->word_bytes, out);
}

/* Returns false if the instruction goes on to the next one like any other. */
static bool translate_flow(const struct decoder *decoder, const uint8_t *following,
			   struct instruction *out)
{
	const struct arch *arch = decoder->arch;
	const cs_insn *decoded = decoder->decoded;
	const cs_x86_op *operand = decoded->detail->x86.operands;
	bool is_direct = operand->type == X86_OP_IMM;
	uint64_t target = is_direct ? (uint64_t)operand->imm : 0;
	switch (decoded->id) {
	case X86_INS_RET:
		out->flow = FLOW_RETURN;
		pop(arch, REGISTER_PC, out);
		return true;
	case X86_INS_CALL:
		/* 32-bit code calls the next instruction to learn its own address. */
		if (target == instruction_next(out)) {
			instruction_change(out, REGISTER_SCRATCH);
			push_scratch(arch, out);
			return true;
		}
		out->flow = FLOW_CALL;
		out->target = target;
		out->calls_by_slot = is_fixed_slot(operand);
		return true;
	case X86_INS_JMP:
		out->flow = is_direct                ? FLOW_JUMP
			    : is_fixed_slot(operand) ? FLOW_TAIL_CALL
						     : FLOW_COMPUTED;
		out->target = target;
		read_operand(arch, operand, REGISTER_PC, out);
		return true;
	case X86_INS_UD0:
	case X86_INS_UD1:
		/* Capstone 4 leaves out the operand of these two. clang's traps have one. */
		if (decoded->bytes[decoded->size - 2] == TWO_BYTE_OPCODE)
			out->size_bytes += (uint8_t)x86_operand_bytes(following);
		out->flow = FLOW_STOP;
		return true;
	case X86_INS_INT3:
		out->is_padding = true;
		/* fall through */
	case X86_INS_UD2:
	case X86_INS_HLT:
	case X86_INS_LJMP:
	case X86_INS_RETF:
	case X86_INS_RETFQ:
	case X86_INS_IRETD:
	case X86_INS_IRETQ:
		out->flow = FLOW_STOP;
		return true;
	default:
		if (!cs_insn_group(decoder->capstone, decoded, X86_GRP_BRANCH_RELATIVE))
			return false;
		out->flow = FLOW_JUMP;
		out->is_conditional = true;
		out->target = target;
		return true;
	}
}

static bool translate_stack(const struct arch *arch, const cs_insn *decoded,
			    struct instruction *out)
{
	const cs_x86_op *operand = decoded->detail->x86.operands;
	switch (decoded->id) {
	case X86_INS_PUSH:
		read_operand(arch, operand, REGISTER_SCRATCH, out);
		push_scratch(arch, out);
		return true;
	case X86_INS_POP:
		pop(arch, whole_register(arch, operand), out);
		return true;
	case X86_INS_LEAVE:
		instruction_add(out, EFFECT_SET, arch->sp, arch->fp, 0);
		pop(arch, arch->fp, out);
		return true;
	case X86_INS_ENTER:
		instruction_add(out, EFFECT_SET, REGISTER_SCRATCH, arch->fp, 0);
		push_scratch(arch, out);
		instruction_add(out, EFFECT_SET, arch->fp, arch->sp, 0);
		move_sp(arch, -operand->imm, out);
		return true;
	case X86_INS_PUSHFD:
	case X86_INS_PUSHFQ:
		move_sp(arch, -arch->word_bytes, out);
		return true;
	case X86_INS_POPFD:
	case X86_INS_POPFQ:
		move_sp(arch, arch->word_bytes, out);
		return true;
	default:
		return false;
	}
}

/* Follows the instructions that copy a whole register, or add a constant to one. */
static bool translate_move(const struct arch *arch, const cs_insn *decoded, struct instruction *out)
{
	const cs_x86_op *to = &decoded->detail->x86.operands[0];
	const cs_x86_op *from = &decoded->detail->x86.operands[1];
	int reg = whole_register(arch, to);
	int other = whole_register(arch, from);
	/* The constant of a 32-bit instruction may come without its sign. */
	int64_t constant = (int32_t)from->imm;
	bool stores = decoded->id == X86_INS_MOV && to->type == X86_OP_MEM && other != NO_REGISTER;
	if (!stores && reg == NO_REGISTER)
		return false;
	if (stores) {
		instruction_add(out, EFFECT_STORE, other, base_of(arch, to), to->mem.disp);
	} else if (decoded->id == X86_INS_MOV) {
		read_operand(arch, from, reg, out);
	} else if (decoded->id == X86_INS_LEA) {
		instruction_add(out, EFFECT_SET, reg, base_of(arch, from), from->mem.disp);
	} else if (decoded->id == X86_INS_ADD && from->type == X86_OP_IMM) {
		instruction_add(out, EFFECT_SET, reg, reg, constant);
	} else if (decoded->id == X86_INS_SUB && from->type == X86_OP_IMM) {
		instruction_add(out, EFFECT_SET, reg, reg, -constant);
	} else if (decoded->id == X86_INS_XCHG && other != NO_REGISTER) {
		instruction_add(out, EFFECT_SET, REGISTER_SCRATCH, reg, 0);
		instruction_add(out, EFFECT_SET, reg, other, 0);
		instruction_add(out, EFFECT_SET, other, REGISTER_SCRATCH, 0);
	} else {
		return false;
	}
	return true;
}

static void change_written_registers(const struct arch *arch, const cs_detail *detail,
				     struct instruction *out)
{
	for (int i = 0; i < detail->x86.op_count; i++) {
		const cs_x86_op *operand = &detail->x86.operands[i];
		if (operand->type == X86_OP_REG && operand->access & CS_AC_WRITE)
			instruction_change(out, number_of(arch, operand->reg));
	}
	for (int i = 0; i < detail->regs_write_count; i++)
		instruction_change(out, number_of(arch, detail->regs_write[i]));
}

/* Assemblers for 32-bit code fill gaps with "lea esi, [esi]" and the like. */
static bool changes_nothing(const struct instruction *instruction)
{
	const struct effect *effect = instruction->effects;
	return instruction->effect_count == 1 && effect->kind == EFFECT_SET &&
	       effect->reg == effect->base && !effect->offset;
}

/*
 * Gives the length of an instruction with a VEX or EVEX prefix, or 0 for any other. None of them
 * moves the stack pointer or jumps, so only their length matters. Capstone 4 does not know much of
 * AVX-512, which is common in the assembly that has no unwind tables.
 */
static int length_of_vector_instruction(const struct arch *arch, const uint8_t *bytes)
{
	int prefix_bytes = bytes[0] == 0xc5 ? 2 : bytes[0] == 0xc4 ? 3 : bytes[0] == 0x62 ? 4 : 0;
	/* In 32-bit code, the same bytes begin LDS, LES and BOUND unless two high bits follow. */
	if (!prefix_bytes || (arch == &arch_x86 && bytes[1] < 0xc0))
		return 0;
	int map = prefix_bytes == 2 ? 1 : bytes[1] & 7;
	uint8_t opcode = bytes[prefix_bytes];
	if (map == 1 && opcode == 0x77) /* VZEROUPPER has no operands. */
		return prefix_bytes + 1;
	static const uint8_t with_constant[] = { 0x70, 0x71, 0x72, 0x73, 0xc2, 0xc4, 0xc5, 0xc6 };
	bool has_constant =
		map == 3 || (map == 1 && memchr(with_constant, opcode, sizeof(with_constant)));
	return prefix_bytes + 1 + x86_operand_bytes(bytes + prefix_bytes + 1) + has_constant;
}

void decode_x86(const struct decoder *decoder, const uint8_t *bytes, struct instruction *out)
{
	const struct arch *arch = decoder->arch;
	cs_insn *decoded = decoder->decoded;
	out->size_bytes = (uint8_t)length_of_vector_instruction(arch, bytes);
	if (out->size_bytes)
		return;
	if (!cs_disasm_iter(decoder->capstone, &bytes, &(size_t){ LONGEST_INSTRUCTION_BYTES },
			    &(uint64_t){ out->address }, decoded)) {
		out->size_bytes = 1;
		out->flow = FLOW_STOP;
		return;
	}
	/* `bytes` has moved past the instruction. */
	out->size_bytes = (uint8_t)decoded->size;
	if (translate_flow(decoder, bytes, out))
		return;
	if (!translate_stack(arch, decoded, out) && !translate_move(arch, decoded, out))
		change_written_registers(arch, decoded->detail, out);
	out->is_system_call = decoded->id == X86_INS_SYSCALL || decoded->id == X86_INS_INT;
	out->adds_registers =
		decoded->id == X86_INS_ADD && decoded->detail->x86.operands[1].type == X86_OP_REG;
	out->is_padding = decoded->id == X86_INS_NOP || changes_nothing(out);
}
