/* Assembles small BPF programs, and loads them and their maps into the kernel. [any thread] */
#pragma once

#include <linux/bpf.h>

#include "base/util.h"

#define MOST_BPF_INSTRUCTIONS 256
#define MOST_BPF_LABELS 16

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
void bpf_load_word(struct bpf_code *code, uint8_t to, uint8_t base, int offset);
void bpf_store_word(struct bpf_code *code, uint8_t base, int offset, uint8_t from);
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
int bpf_open_program(const struct bpf_code *code, enum bpf_prog_type type, uint32_t flags,
		     const char *name);
int bpf_open_map(enum bpf_map_type type, uint32_t count, uint32_t value_bytes, uint32_t flags);
int bpf_write_map(int map_fd, uint32_t index, const void *value);
int bpf_freeze_map(int map_fd);
/* Runs a program of the type BPF_PROG_TYPE_SYSCALL, which may change its context. */
int bpf_run(int program_fd, void *context, uint32_t size_bytes);
