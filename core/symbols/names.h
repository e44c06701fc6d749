/*
 * Names the code and the variables of a target's modules. A module's symbols are read when they are
 * first needed. Each thread has its own `struct names`, with its own handles on the files.
 */
#pragma once

#include "unwind/stacks.h"

struct names;

/* The paths must outlive the names. Returns NULL if memory ran out. */
struct names *names_open(const struct symbol_paths *paths);
void names_close(struct names *names);

/*
 * Appends a function's name, and returns true. If there is none, appends "module+0xSTART" with the
 * function's start, or else "[unknown]", and returns false.
 */
bool names_of_code(struct names *names, struct stack_frame frame, struct buffer *out);
/*
 * Appends "variable" or "variable+72" for an address in a process. Returns false if none is there.
 */
bool names_of_variable(struct names *names, struct stacks *stacks, uint32_t process,
		       uint64_t address, struct buffer *out);
/* Reads the perf maps of all JITs again, and returns whether any has changed. */
bool names_refresh(struct names *names);
/* Frees the tables of the modules that have been retired. */
void names_drop_retired(struct names *names);
/* The problems that were met, each ending in NUL. The caller may empty the buffer. */
struct buffer *names_notes(struct names *names);
