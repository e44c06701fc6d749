/*
 * Reads Go's own table of functions, which even a stripped program keeps. Needs Go 1.18 or later.
 */
#pragma once

#include "binary/image.h"

struct go_table {
	const Elf_Data *data; /* NULL if the image has no usable table */
	uint64_t text;        /* the address to which the table's entries are relative */
};

struct go_function {
	const char *name;
	/*
	 * The bytes between the stack pointer and the return address here; -1 if that is unknown.
	 */
	int32_t frame_bytes;
	bool is_root;        /* the function is the first of its goroutine or thread */
	bool switches_stack; /* it moves to another stack, so its caller cannot be found */
};

/* The table, and the names that it gives, stay valid until the image is closed. */
struct go_table golang_find_table(const struct image *image);
bool golang_lookup(const struct go_table *go, uint64_t address, struct go_function *function);
