/*
 * Assembles small BPF programs, and loads them with libbpf. They are put together at run time, so
 * they fit the running kernel's structures, and the build needs no BPF compiler. [any thread]
 */
#pragma once

#include <bpf/bpf.h>

#include "base/util.h"

#define MOST_BPF_INSTRUCTIONS 256
#define MOST_BPF_LABELS 16

/* A call takes its arguments from A1 to A5. It preserves LOCALS and the four registers before it.
 */
enum {
	RESULT,
	A1,
	A2,
	A3,
	A4,
	A5,
	FIRST_PRESERVED,
	LOCALS = BPF_REG_10
};

/* Start with one that is all zero. */
struct bpf_code {
	struct bpf_insn instructions[MOST_BPF_INSTRUCTIONS];
	uint32_t count;
	int16_t places[MOST_BPF_LABELS];
};

/* `operation` is one of BPF_MOV, BPF_ADD and so on, and works on all 64 bits. */
void bpf_with_constant(struct bpf_code *code, uint8_t operation, uint8_t to, int32_t constant);
void bpf_with_register(struct bpf_code *code, uint8_t operation, uint8_t to, uint8_t from);
/* Sets a register to another one plus an offset. */
void bpf_set_address(struct bpf_code *code, uint8_t to, uint8_t base, int offset);
/* `kind` is BPF_PSEUDO_MAP_FD for the map itself, or BPF_PSEUDO_MAP_VALUE for its first value. */
void bpf_set_map(struct bpf_code *code, uint8_t to, uint8_t kind, int map_fd);
/* The size is 1, 2, 4 or 8 bytes. */
void bpf_load(struct bpf_code *code, size_t size_bytes, uint8_t to, uint8_t base, int offset);
void bpf_store(struct bpf_code *code, size_t size_bytes, uint8_t base, int offset, uint8_t from);
void bpf_store_constant(struct bpf_code *code, size_t size_bytes, uint8_t base, int offset,
			int32_t constant);
#define bpf_load_word(code, ...) bpf_load(code, sizeof(uint64_t), __VA_ARGS__)
#define bpf_store_word(code, ...) bpf_store(code, sizeof(uint64_t), __VA_ARGS__)
void bpf_call(struct bpf_code *code, enum bpf_func_id helper);
void bpf_return(struct bpf_code *code, int32_t result);

/* A label is a number below MOST_BPF_LABELS. `condition` is one of BPF_JEQ, BPF_JLT and so on. */
void bpf_label(struct bpf_code *code, int label);
void bpf_jump(struct bpf_code *code, int label);
void bpf_if_constant(struct bpf_code *code, uint8_t left, uint8_t condition, int32_t right,
		     int label);
void bpf_if_register(struct bpf_code *code, uint8_t left, uint8_t condition, uint8_t right,
		     int label);

/* These two return a descriptor or a negative errno. The map's keys are 32-bit indexes. */
int bpf_open_program(const struct bpf_code *code, enum bpf_prog_type type, const char *name,
		     struct bpf_prog_load_opts options);
int bpf_open_map(enum bpf_map_type type, uint32_t count, uint32_t value_bytes, uint32_t flags);
