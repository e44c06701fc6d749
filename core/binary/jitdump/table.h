/* Opens the unwind table that a jitdump file has for one function. */
#pragma once

#include <elfutils/libdw.h>

#include "base/buffer.h"

struct jit_table {
	Dwarf_CFI *cfi; /* NULL if the function has no usable table */
	uint64_t start; /* the address that the table gives to the function's first byte */
	Elf *elf;
	struct buffer file;
};

/* `machine` is ELF's number for the architecture. Close the table even if it has no `cfi`. */
struct jit_table jit_table_open(uint16_t machine, const void *eh_frame, size_t size_bytes);
void jit_table_close(struct jit_table *table);
