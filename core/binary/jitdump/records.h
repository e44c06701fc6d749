/*
 * Reads the records of one jitdump file, which may be growing, damaged or cut anywhere. Linux
 * describes the format in tools/perf/Documentation/jitdump-specification.txt.
 */
#pragma once

#include "binary/jitdump/stdio_buffer.h"

enum jit_record_type {
	JIT_LOAD = 0,
	JIT_MOVE = 1,
	JIT_UNWINDING = 4
};

/* The pointers are valid until the reader is next used. */
struct jit_record {
	enum jit_record_type type;
	uint64_t stamp;      /* the time, on the file's clock */
	uint64_t start, end; /* where the code lies from now on */
	uint64_t old_start;  /* JIT_MOVE */
	/* For JIT_LOAD, the name without its NUL. For JIT_UNWINDING, the next load's .eh_frame. */
	const char *data;
	size_t data_bytes;
};

struct jit_header {
	uint32_t magic, version, size_bytes, machine, padding;
	int32_t pid;
	uint64_t stamp, flags;
};

#define JIT_FLAG_COUNTER 1 /* times are those of the processor's counter, such as the TSC */

/* Set the first two members, and zero the rest. Others only read `header` and `problem`. */
struct jit_reader {
	int fd;
	struct stdio_buffer stdio;

	struct jit_header header; /* zero until the file has one */
	const char *problem;      /* why the rest is not read; it follows the file's name */
	uint64_t position, record_count;
	uint64_t file_bytes;
	struct buffer unflushed; /* the bytes that follow the end of the file */
	struct buffer window;    /* a copy of the bytes at window_start */
	uint64_t window_start;
};

/* Looks at how far the file has been written. Starts again if it was written anew. */
void jit_reader_refresh(struct jit_reader *reader);
/* Returns false if there was no further whole record at the last refresh. */
bool jit_reader_next(struct jit_reader *reader, struct jit_record *record);
void jit_reader_close(struct jit_reader *reader);
