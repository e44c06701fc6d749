/*
 * The "stacks" extension. It unwinds a stack that the plugin has copied itself, describes and keeps
 * stacks, and names variables.
 *
 * A stack id, whether it comes from this extension or from the perf extension, is valid until the
 * host's current call to the plugin returns. To use an id later than that, pass it to `keep`. A
 * record with an id that is no longer valid does no harm, but its stack may show as [truncated].
 */
#ifndef LANETOP_STACKS_H
#define LANETOP_STACKS_H

#include <lanetop/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LANETOP_EXTENSION_STACKS "stacks"

/* With this flag, `unwind` returns 0 for a stack that it has not seen before. It tests a guess. */
#define LANETOP_UNWIND_KNOWN 1U

struct lanetop_unwind_input {
	uint32_t size;
	uint32_t task;
	uint64_t pc;
	uint64_t sp;
	uint64_t known;         /* bit N says that registers[N] is set */
	uint64_t registers[32]; /* indexed by DWARF register number */
	const void *memory;     /* a copy of the stack, from sp upwards */
	uint64_t memory_bytes;
	uint32_t flags;
	uint32_t reserved;
	/*
	 * Since level 2: the result of `observe`, or NULL. Without it, a stack gets the frames of
	 * an interpreter only if the thread is still waiting at `pc` and `sp`.
	 */
	const void *observation;
};

#define LANETOP_RUNTIME_MUTEX 1
#define LANETOP_RUNTIME_RWLOCK 2
#define LANETOP_RUNTIME_GIL 3

/* A lock of a managed runtime, such as a Java monitor. */
struct lanetop_runtime_lock {
	uint32_t size;
	uint32_t kind;
	const char *name; /* such as "monitor"; valid for the whole run */
	uint64_t address; /* It tells the lock from the process's other locks. */
	/* The thread waits for the lock if it waits on a futex from the first address to before the
	 * second. */
	uint64_t futexes_from, futexes_to;
	int32_t holder; /* the holder's tid in its own PID namespace, or 0 */
	uint32_t reserved;
};

/* The place where a program's own code called the C library, or its language's runtime library. */
struct lanetop_site {
	uint32_t size;
	uint32_t reserved;
	const char *function; /* the program's function that made the call */
	const char *calls;    /* the library's functions, innermost first, each followed by ';' */
	const char *library;  /* the name of the file that holds the innermost function */
};

struct lanetop_stacks {
	uint32_t size;
	uint32_t reserved;
	/*
	 * Unwinds a stack, and returns its id for use in records. A stack that cannot be unwound to
	 * its end is marked as truncated.
	 */
	uint32_t (*unwind)(const struct lanetop_host *host,
			   const struct lanetop_unwind_input *input);
	/*
	 * Writes the name of the variable at an address, such as "table" or "table+72". Returns
	 * -ENOENT if no variable is there. The first call for a module may have to read its
	 * symbols.
	 */
	int32_t (*name_data)(const struct lanetop_host *host, uint32_t task, uint64_t address,
			     char *name, uint32_t name_bytes);
	/*
	 * Finds where a stack left the program's own code. Returns -ESTALE if the id is no longer
	 * valid, or if the host has closed the file of the stack's innermost function because no
	 * process maps it any more. The texts are valid until the next call. This may have to read
	 * symbols, so remember the answer. (At level 1, only the newest stack can be described.)
	 */
	int32_t (*site)(const struct lanetop_host *host, uint32_t stack, struct lanetop_site *site);
	/*
	 * Since level 2. Makes a valid id stay valid, for records and for `site`, until it has been
	 * released as many times as it has been kept. Returns -ESTALE if the id is no longer valid.
	 * A kept stack takes about 100 bytes for each frame that no other kept stack shares. If the
	 * same stack is unwound again much later, it can get a different id.
	 */
	int32_t (*keep)(const struct lanetop_host *host, uint32_t stack);
	/* Since level 2. Does nothing for an id that is not kept, such as 0. */
	void (*release)(const struct lanetop_host *host, uint32_t stack);
	/*
	 * Since level 2. Reads what the process's managed runtime knows of a thread that stands
	 * still. Any thread may call this. Returns NULL if there is nothing to read, and otherwise
	 * memory that the plugin must pass to free().
	 */
	void *(*observe)(const struct lanetop_host *host, int32_t pid, int32_t tid,
			 const struct lanetop_unwind_input *input);
	/*
	 * Since level 2. Describes the lock that was seen with the newest stack: that of the
	 * present perf record, or of the last `unwind`. Returns -ENOENT if there was none.
	 */
	int32_t (*runtime_lock)(const struct lanetop_host *host, struct lanetop_runtime_lock *lock);
};

#ifdef __cplusplus
}
#endif

#endif
