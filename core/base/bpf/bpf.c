/* Encodes BPF instructions, and hands them to libbpf. */
#include "base/bpf/bpf.h"

#include <assert.h>

static void add(struct bpf_code *code, uint8_t opcode, uint8_t to, uint8_t from, int offset,
		int32_t constant)
{
	assert(code->count < MOST_BPF_INSTRUCTIONS);
	code->instructions[code->count++] =
		(struct bpf_insn){ opcode, to, from, (int16_t)offset, constant };
}

void bpf_with_constant(struct bpf_code *code, uint8_t operation, uint8_t to, int32_t constant)
{
	add(code, BPF_ALU64 | operation, to, 0, 0, constant);
}

void bpf_with_register(struct bpf_code *code, uint8_t operation, uint8_t to, uint8_t from)
{
	add(code, BPF_ALU64 | operation | BPF_X, to, from, 0, 0);
}

void bpf_set_address(struct bpf_code *code, uint8_t to, uint8_t base, int offset)
{
	bpf_with_register(code, BPF_MOV, to, base);
	bpf_with_constant(code, BPF_ADD, to, offset);
}

void bpf_set_map(struct bpf_code *code, uint8_t to, uint8_t kind, int map_fd)
{
	add(code, BPF_LD | BPF_DW, to, kind, 0, map_fd);
	add(code, 0, 0, 0, 0, 0); /* this load takes two instructions */
}

static uint8_t size_code(size_t size_bytes)
{
	return size_bytes == 1 ? BPF_B : size_bytes == 2 ? BPF_H : size_bytes == 4 ? BPF_W : BPF_DW;
}

void bpf_load(struct bpf_code *code, size_t size_bytes, uint8_t to, uint8_t base, int offset)
{
	add(code, BPF_LDX | BPF_MEM | size_code(size_bytes), to, base, offset, 0);
}

void bpf_store(struct bpf_code *code, size_t size_bytes, uint8_t base, int offset, uint8_t from)
{
	add(code, BPF_STX | BPF_MEM | size_code(size_bytes), base, from, offset, 0);
}

void bpf_store_constant(struct bpf_code *code, size_t size_bytes, uint8_t base, int offset,
			int32_t constant)
{
	add(code, BPF_ST | BPF_MEM | size_code(size_bytes), base, 0, offset, constant);
}

void bpf_call(struct bpf_code *code, enum bpf_func_id helper)
{
	add(code, BPF_JMP | BPF_CALL, 0, 0, 0, (int32_t)helper);
}

void bpf_return(struct bpf_code *code, int32_t result)
{
	bpf_with_constant(code, BPF_MOV, BPF_REG_0, result);
	add(code, BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
}

void bpf_label(struct bpf_code *code, int label)
{
	code->places[label] = (int16_t)code->count;
}

/* Until the program is loaded, a jump has its label in place of its distance. */
void bpf_jump(struct bpf_code *code, int label)
{
	add(code, BPF_JMP | BPF_JA, 0, 0, label, 0);
}

void bpf_if_constant(struct bpf_code *code, uint8_t left, uint8_t condition, int32_t right,
		     int label)
{
	add(code, BPF_JMP | condition, left, 0, label, right);
}

void bpf_if_register(struct bpf_code *code, uint8_t left, uint8_t condition, uint8_t right,
		     int label)
{
	add(code, BPF_JMP | condition | BPF_X, left, right, label, 0);
}

int bpf_open_program(const struct bpf_code *code, enum bpf_prog_type type, const char *name,
		     struct bpf_prog_load_opts options)
{
	struct bpf_code linked = *code;
	for (int i = 0; i < (int)linked.count; i++) {
		struct bpf_insn *jump = &linked.instructions[i];
		if (BPF_CLASS(jump->code) == BPF_JMP && BPF_OP(jump->code) != BPF_CALL &&
		    BPF_OP(jump->code) != BPF_EXIT)
			jump->off = (int16_t)(linked.places[jump->off] - i - 1);
	}
	options.sz = sizeof(options);
	return bpf_prog_load(type, name, "Dual MIT/GPL", linked.instructions, linked.count,
			     &options);
}

int bpf_open_map(enum bpf_map_type type, uint32_t count, uint32_t value_bytes, uint32_t flags)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = flags);
	return bpf_map_create(type, NULL, sizeof(uint32_t), value_bytes, count, &options);
}
