/* Assembles and runs the BPF program that formats a kernel address with "%ps". */
#include "symbols/kernel_lookup.h"

#include "base/bpf/bpf.h"
#include "base/system.h"
#include "target/permission.h"

#define NAME_BYTES 256
#define WORD_BYTES 8

struct exchange {
	uint64_t address;
	char name[NAME_BYTES];
};

/* The kernel's verifier accepts a format string only in a map that nothing can change. */
static int open_format(void)
{
	static const char format[WORD_BYTES] = "%ps";
	int fd = bpf_open_map(BPF_MAP_TYPE_ARRAY, 1, sizeof(format), BPF_F_RDONLY_PROG);
	if (fd < 0)
		return fd;
	int err = bpf_map_update_elem(fd, &(uint32_t){ 0 }, format, BPF_ANY);
	if (!err)
		err = bpf_map_freeze(fd);
	if (err)
		close(fd);
	return err ? err : fd;
}

/*
 * The program copies the address to its stack, calls bpf_snprintf(name, sizeof(name), "%ps",
 * &address, 8) there, and copies the name back.
 */
static void assemble(struct bpf_code *code, int format_fd)
{
	const int copy_at = -(int)sizeof(struct exchange);
	const int name_at = (int)offsetof(struct exchange, name);
	bpf_with_register(code, BPF_MOV, BPF_REG_6, BPF_REG_1);
	bpf_load_word(code, BPF_REG_1, BPF_REG_6, 0);
	bpf_store_word(code, BPF_REG_10, copy_at, BPF_REG_1);
	bpf_with_constant(code, BPF_MOV, BPF_REG_1, 0);
	for (int at = name_at; at < -copy_at; at += WORD_BYTES)
		bpf_store_word(code, BPF_REG_10, copy_at + at, BPF_REG_1);

	bpf_set_address(code, BPF_REG_1, BPF_REG_10, copy_at + name_at);
	bpf_with_constant(code, BPF_MOV, BPF_REG_2, NAME_BYTES);
	bpf_set_map(code, BPF_REG_3, BPF_PSEUDO_MAP_VALUE, format_fd);
	bpf_set_address(code, BPF_REG_4, BPF_REG_10, copy_at);
	bpf_with_constant(code, BPF_MOV, BPF_REG_5, WORD_BYTES);
	bpf_call(code, BPF_FUNC_snprintf);

	for (int at = name_at; at < -copy_at; at += WORD_BYTES) {
		bpf_load_word(code, BPF_REG_1, BPF_REG_10, copy_at + at);
		bpf_store_word(code, BPF_REG_6, at, BPF_REG_1);
	}
	bpf_return(code, 0);
}

int kernel_lookup_open(void)
{
	if (!permission_may_load_bpf())
		return -EPERM;
	SCOPED(file_close) int format_fd = open_format();
	if (format_fd < 0)
		return format_fd;
	struct bpf_code code = { .count = 0 };
	assemble(&code, format_fd);
	return bpf_open_program(&code, BPF_PROG_TYPE_SYSCALL, "lanetop_names",
				(struct bpf_prog_load_opts){ .prog_flags = BPF_F_SLEEPABLE });
}

bool kernel_lookup(int fd, uint64_t address, struct buffer *out)
{
	struct exchange exchange = { .address = address };
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &exchange, .ctx_size_in = sizeof(exchange));
	/* The kernel writes "name", "name [module]", or the address itself. */
	if (bpf_prog_test_run_opts(fd, &run) != 0 || !exchange.name[0] ||
	    strncmp(exchange.name, "0x", 2) == 0)
		return false;
	buffer_add(out, exchange.name, strcspn(exchange.name, " "));
	return true;
}
