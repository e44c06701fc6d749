/* Encodes BPF instructions, and wraps the bpf system call. */
#include "base/bpf/bpf.h"

#include <assert.h>
#include <sys/syscall.h>

#include "base/system.h"
#include "base/text.h"

/*
 * The kernel wants every unused byte to be zero, which an initialiser of a union does not ensure.
 */
static const union bpf_attr zeroed;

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

void bpf_load_word(struct bpf_code *code, uint8_t to, uint8_t base, int offset)
{
	add(code, BPF_LDX | BPF_MEM | BPF_DW, to, base, offset, 0);
}

void bpf_store_word(struct bpf_code *code, uint8_t base, int offset, uint8_t from)
{
	add(code, BPF_STX | BPF_MEM | BPF_DW, base, from, offset, 0);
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

static int bpf(int command, union bpf_attr *attr)
{
	int result = (int)syscall(SYS_bpf, command, attr, sizeof(*attr));
	return result < 0 ? error_code() : result;
}

int bpf_open_program(const struct bpf_code *code, enum bpf_prog_type type, uint32_t flags,
		     const char *name)
{
	struct bpf_code linked = *code;
	for (int i = 0; i < (int)linked.count; i++) {
		struct bpf_insn *jump = &linked.instructions[i];
		if (BPF_CLASS(jump->code) == BPF_JMP && BPF_OP(jump->code) != BPF_CALL &&
		    BPF_OP(jump->code) != BPF_EXIT)
			jump->off = (int16_t)(linked.places[jump->off] - i - 1);
	}
	union bpf_attr attr = zeroed;
	attr.prog_type = type;
	attr.prog_flags = flags;
	attr.insns = (uintptr_t)linked.instructions;
	attr.insn_cnt = linked.count;
	attr.license = (uintptr_t) "Dual MIT/GPL";
	text_copy(attr.prog_name, sizeof(attr.prog_name), name);
	return bpf(BPF_PROG_LOAD, &attr);
}

int bpf_open_map(enum bpf_map_type type, uint32_t count, uint32_t value_bytes, uint32_t flags)
{
	union bpf_attr attr = zeroed;
	attr.map_type = type;
	attr.key_size = sizeof(uint32_t);
	attr.value_size = value_bytes;
	attr.max_entries = count;
	attr.map_flags = flags;
	return bpf(BPF_MAP_CREATE, &attr);
}

int bpf_write_map(int map_fd, uint32_t index, const void *value)
{
	union bpf_attr attr = zeroed;
	attr.map_fd = (uint32_t)map_fd;
	attr.key = (uintptr_t)&index;
	attr.value = (uintptr_t)value;
	return bpf(BPF_MAP_UPDATE_ELEM, &attr);
}

int bpf_freeze_map(int map_fd)
{
	union bpf_attr attr = zeroed;
	attr.map_fd = (uint32_t)map_fd;
	return bpf(BPF_MAP_FREEZE, &attr);
}

int bpf_run(int program_fd, void *context, uint32_t size_bytes)
{
	union bpf_attr attr = zeroed;
	attr.test.prog_fd = (uint32_t)program_fd;
	attr.test.ctx_in = (uintptr_t)context;
	attr.test.ctx_size_in = size_bytes;
	return bpf(BPF_PROG_TEST_RUN, &attr);
}
