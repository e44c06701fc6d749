/* Assembles and runs the BPF program that formats a kernel address with "%ps". */
#include "symbols/kernel_lookup.h"

#include <linux/bpf.h>
#include <linux/capability.h>
#include <sys/syscall.h>

#include "base/system.h"
#include "target/permission.h"

#define NAME_BYTES 256
#define WORD_BYTES 8
#define NAME_WORDS (NAME_BYTES / WORD_BYTES)

struct exchange {
	uint64_t address;
	char name[NAME_BYTES];
};

struct program {
	struct bpf_insn code[3 * NAME_WORDS + 16];
	uint32_t count;
};

/*
 * The kernel wants every unused byte to be zero, which an initialiser of a union does not ensure.
 */
static const union bpf_attr zeroed;

static int bpf(int command, union bpf_attr *attr)
{
	int result = (int)syscall(SYS_bpf, command, attr, sizeof(*attr));
	return result < 0 ? error_code() : result;
}

/* The kernel's verifier accepts a format string only in a map that nothing can change. */
static int open_format(void)
{
	static const char format[WORD_BYTES] = "%ps";
	const uint32_t key = 0;
	union bpf_attr attr = zeroed;
	attr.map_type = BPF_MAP_TYPE_ARRAY;
	attr.key_size = sizeof(key);
	attr.value_size = sizeof(format);
	attr.max_entries = 1;
	attr.map_flags = BPF_F_RDONLY_PROG;
	int fd = bpf(BPF_MAP_CREATE, &attr);
	if (fd < 0)
		return fd;

	attr = zeroed;
	attr.map_fd = (uint32_t)fd;
	union bpf_attr frozen = attr;
	attr.key = (uintptr_t)&key;
	attr.value = (uintptr_t)format;
	int err = bpf(BPF_MAP_UPDATE_ELEM, &attr);
	if (!err)
		err = bpf(BPF_MAP_FREEZE, &frozen);
	if (err)
		close(fd);
	return err ? err : fd;
}

static void add(struct program *program, uint8_t code, uint8_t to, uint8_t from, int offset,
		int32_t constant)
{
	program->code[program->count++] =
		(struct bpf_insn){ code, to, from, (int16_t)offset, constant };
}

static void add_stack_address(struct program *program, uint8_t to, int offset)
{
	add(program, BPF_ALU64 | BPF_MOV | BPF_X, to, BPF_REG_10, 0, 0);
	add(program, BPF_ALU64 | BPF_ADD, to, 0, 0, offset);
}

/*
 * The program copies the address to its stack, calls bpf_snprintf(name, sizeof(name), "%ps",
 * &address, 8) there, and copies the name back.
 */
static void assemble(struct program *program, int format_fd)
{
	const int copy_at = -(int)sizeof(struct exchange);
	const int name_at = (int)offsetof(struct exchange, name);
	add(program, BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_6, BPF_REG_1, 0, 0);
	add(program, BPF_LDX | BPF_MEM | BPF_DW, BPF_REG_1, BPF_REG_6, 0, 0);
	add(program, BPF_STX | BPF_MEM | BPF_DW, BPF_REG_10, BPF_REG_1, copy_at, 0);
	for (int at = name_at; at < -copy_at; at += WORD_BYTES)
		add(program, BPF_ST | BPF_MEM | BPF_DW, BPF_REG_10, 0, copy_at + at, 0);

	add_stack_address(program, BPF_REG_1, copy_at + name_at);
	add(program, BPF_ALU64 | BPF_MOV, BPF_REG_2, 0, 0, NAME_BYTES);
	add(program, BPF_LD | BPF_DW, BPF_REG_3, BPF_PSEUDO_MAP_VALUE, 0, format_fd);
	add(program, 0, 0, 0, 0, 0); /* the previous load takes two instructions */
	add_stack_address(program, BPF_REG_4, copy_at);
	add(program, BPF_ALU64 | BPF_MOV, BPF_REG_5, 0, 0, WORD_BYTES);
	add(program, BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_snprintf);

	for (int at = name_at; at < -copy_at; at += WORD_BYTES) {
		add(program, BPF_LDX | BPF_MEM | BPF_DW, BPF_REG_1, BPF_REG_10, copy_at + at, 0);
		add(program, BPF_STX | BPF_MEM | BPF_DW, BPF_REG_6, BPF_REG_1, at, 0);
	}
	add(program, BPF_ALU64 | BPF_MOV, BPF_REG_0, 0, 0, 0);
	add(program, BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
}

int kernel_lookup_open(void)
{
	/*
	 * A refused attempt can raise an alarm in an audit log, so none is made that is sure to
	 * fail.
	 */
	if (!permission_has_capability(CAP_SYS_ADMIN))
		return -EPERM;
	SCOPED(file_close) int format_fd = open_format();
	if (format_fd < 0)
		return format_fd;
	struct program program = { .count = 0 };
	assemble(&program, format_fd);
	union bpf_attr attr = zeroed;
	attr.prog_type = BPF_PROG_TYPE_SYSCALL;
	attr.prog_flags = BPF_F_SLEEPABLE;
	attr.insns = (uintptr_t)program.code;
	attr.insn_cnt = program.count;
	attr.license = (uintptr_t) "Dual MIT/GPL";
	memcpy(attr.prog_name, "lanetop_names", sizeof("lanetop_names"));
	return bpf(BPF_PROG_LOAD, &attr);
}

bool kernel_lookup(int fd, uint64_t address, struct buffer *out)
{
	struct exchange exchange = { .address = address };
	union bpf_attr attr = zeroed;
	attr.test.prog_fd = (uint32_t)fd;
	attr.test.ctx_in = (uintptr_t)&exchange;
	attr.test.ctx_size_in = sizeof(exchange);
	/* The kernel writes "name", "name [module]", or the address itself. */
	if (bpf(BPF_PROG_TEST_RUN, &attr) != 0 || !exchange.name[0] ||
	    strncmp(exchange.name, "0x", 2) == 0)
		return false;
	buffer_add(out, exchange.name, strcspn(exchange.name, " "));
	return true;
}
