/*
 * Finds the FDE (frame description entry) for an address in a file's unwind table, .eh_frame. An
 * FDE covers one function. Reading the unwind rules inside it is left to libdw and libunwind.
 */
#pragma once

#include <gelf.h>

#include "base/vec.h"

/* The contents of an ELF section, and its link-time address. `size_bytes` is 0 if it is missing. */
struct elf_section {
	Elf_Data *data;
	uint64_t address;
	size_t size_bytes;
};

/* An entry of the index, laid out as in .eh_frame_hdr. Both numbers are relative to index_base. */
struct fde_entry {
	int32_t start, fde;
};

struct eh_frame {
	Elf *elf;
	struct elf_section section;
	uint64_t index_base;
	VEC(struct fde_entry) index; /* sorted by start; the owner frees it */
};

struct fde {
	const struct fde_entry *entry; /* NULL if no FDE covers the address */
	uint64_t start, end;           /* the bounds of its function */
};

/*
 * Fills in the index, from `header` (.eh_frame_hdr) if that is usable. Set the first two members.
 */
int eh_frame_index(struct eh_frame *table, struct elf_section header);
struct fde eh_frame_find(const struct eh_frame *table, uint64_t address);
/* Counts the FDEs that start at or before an address. */
size_t eh_frame_count_up_to(const struct eh_frame *table, uint64_t address);
