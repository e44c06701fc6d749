/* The "stacks" extension: unwinds a stack that the plugin obtained itself, and names data. */
#ifndef LANETOP_STACKS_H
#define LANETOP_STACKS_H

#include <lanetop/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LANETOP_EXTENSION_STACKS "stacks"

#define LANETOP_UNWIND_KNOWN \
	1U /* to test a guess: gives 0 unless that stack has been made before */

struct lanetop_unwind_input {
	uint32_t size;
	uint32_t task;
	uint64_t pc;
	uint64_t sp;
	uint64_t known;         /* bit N: registers[N] is set */
	uint64_t registers[32]; /* by DWARF number */
	const void *memory;     /* a copy of the stack, from sp upwards */
	uint64_t memory_bytes;
	uint32_t flags;
	uint32_t reserved;
};

/* Where a program's own code called into the C library, or its language's. */
struct lanetop_site {
	uint32_t size;
	uint32_t reserved;
	const char *function; /* the program's */
	const char *calls;    /* the library's functions, innermost first, each ended by ';' */
	const char *library;  /* the file name of the innermost */
};

struct lanetop_stacks {
	uint32_t size;
	uint32_t reserved;
	/* A stack id for records. A stack that cannot be finished is marked as truncated. */
	uint32_t (*unwind)(const struct lanetop_host *host,
			   const struct lanetop_unwind_input *input);
	/*
	 * Writes the name of the variable at an address, as "table" or "table+72". -ENOENT if none
	 * is there. The first call for a module may read its symbols.
	 */
	int32_t (*name_data)(const struct lanetop_host *host, uint32_t task, uint64_t address,
			     char *name, uint32_t name_bytes);
	/*
	 * Describes the stack that was made last; -ESTALE for any other. The texts are valid until
	 * the next call. It may read symbols, so keep the answer.
	 */
	int32_t (*site)(const struct lanetop_host *host, uint32_t stack, struct lanetop_site *site);
};

#ifdef __cplusplus
}
#endif

#endif
