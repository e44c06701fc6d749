/*
 * Reads Go's own table of functions, which even a stripped program keeps. Needs Go 1.18 or later.
 */
#pragma once

#include "binary/image.h"

struct go_table {
	const char *data; /* NULL if the image has no usable table */
	size_t size_bytes;
	uint64_t text; /* the address to which the table's entries are relative */
};

/* How a function is tied to its caller. */
enum go_role {
	GO_NONE, /* the code does not follow Go's conventions */
	GO_PLAIN,
	GO_ROOT,           /* the first function of a goroutine, a thread or the scheduler */
	GO_MOVES_SP,       /* it may realign the stack, or borrow the thread's system stack */
	GO_CALLS_C,        /* it leaves the goroutine for the system stack, to call C */
	GO_CALLS_RUNTIME,  /* it does the same, to call a function of the runtime */
	GO_CALLED_BY_C,    /* it switches back to the goroutine's stack */
	GO_STARTS_THREAD,  /* the new thread runs it too, with the registers of the old one */
	GO_INJECTED,       /* a signal handler has made the interrupted code seem to call it */
	GO_SIGNAL_HANDLER, /* it returns to the first instruction of a signal trampoline */
};

struct go_function {
	const char *name;
	/*
	 * The bytes between the stack pointer and the return address here; -1 if that is unknown.
	 */
	int32_t frame_bytes;
	enum go_role role;
	uint64_t start, end;
};

/* Tells from the names of its sections whether a file has Go code, and reads nothing else. */
bool golang_is_program(int fd);
/* The table, and the names that it gives, stay valid until the image is closed. */
struct go_table golang_find_table(const struct image *image);
bool golang_lookup(const struct go_table *table, uint64_t address, struct go_function *function);
