/*
 * The code that a process lists in its jitdump files, as it changes over time.
 *
 * A JIT moves code, and puts other code where old code was. So an address does not say which
 * function ran, and a stack frame has an offset instead: each function that a stack reaches gets a
 * range of offsets, which lie above all addresses and are never used again.
 * [one thread, unless a comment says otherwise]
 */
#pragma once

#include "binary/finder.h"
#include "binary/jitdump/clock.h"
#include "binary/jitdump/stdio_buffer.h"
#include "binary/jitdump/table.h"

#define JITDUMP_FIRST_OFFSET ((uint64_t)1 << 62)
#define JITDUMP_MOST_FILES 8
#define JITDUMP_MOST_BYTES (128 * MIB) /* for the code that exists, or that stacks have reached */

struct jitdump;

struct jitdump_file {
	const char *path;
	int fd; /* or the negative errno of a failed open */
	/* The clocks for a file with times in nanoseconds, and for one with the processor's. */
	struct jit_clock monotonic, counter;

	/* For a recording whose clock may be another: when the file was mapped, or 0. */
	int64_t mapped_ns;
	bool is_clock_unsure;

	/* For a running process. Its `counter` is a first reading, from jit_clock_of_counter. */
	struct stdio_buffer stdio;
	int32_t inner_pid; /* the pid that the process itself sees */
	int64_t born_ns;   /* a file that it has inherited counts only up to this time */
};

/* Whether a file that a program maps as code is a jitdump file. */
bool jitdump_has_path(const char *path);

/* Returns NULL if memory ran out. */
struct jitdump *jitdump_new(void);
void jitdump_free(struct jitdump *dump);
/* Copies the path and the descriptor. A file that has been added already is ignored. */
void jitdump_add(struct jitdump *dump, const struct jitdump_file *file);
/* Reads the rest of the files, closes them, and frees the code that no stack has reached. */
void jitdump_finish(struct jitdump *dump);

/*
 * Gives the offset of the code that is at an address at a time, or the address itself if there are
 * no files. Times should not go back. *is_listed says whether a record has described the code yet.
 */
uint64_t jitdump_locate(struct jitdump *dump, uint64_t address, int64_t time_ns, bool *is_listed);
/* Opens the unwind table for an offset, and gives the address that it has in that table. */
struct jit_table jitdump_open_table(const struct jitdump *dump, uint64_t offset, uint64_t *address);

/*
 * Gives the name for an offset, which is valid until jitdump_free. If there is none, this returns
 * NULL and sets *address. [any thread]
 */
const char *jitdump_name(struct jitdump *dump, uint64_t offset, uint64_t *address);
/*
 * Gives the finder a note about each problem. Returns a number that rises when code that had no
 * name gets one. [any thread]
 */
unsigned jitdump_report(struct jitdump *dump, struct finder *finder);
