/*
 * The entry to unwinding. It follows the address spaces of the target's processes, and turns each
 * capture into a stack. A `process` is a task id, and not a pid. [collector]
 */
#pragma once

#include "unwind/unwind.h"

struct stacks;

/*
 * With `lazy`, a process's mappings are read only when a stack needs them. That suits a target with
 * many processes, most of which are never sampled.
 */
int stacks_open(bool lazy, struct stacks **out);
void stacks_close(struct stacks *stacks);
/* Says that no records will report new mappings, so /proc has to be read often. */
void stacks_poll_mappings(struct stacks *stacks);
/* From now on, the stacks of new processes get the frames of managed runtimes. */
int stacks_read_runtimes(struct stacks *stacks);
/* Gives NULL unless stacks_read_runtimes has been called. */
struct runtimes *stacks_runtimes(const struct stacks *stacks);
struct modules *stacks_modules(struct stacks *stacks);

/*
 * Adds a process as a copy of its parent or, if the parent is unknown, as /proc shows it. A process
 * with pid 0 is not on this machine, and gets its mappings only from stacks_place.
 */
void stacks_add_process(struct stacks *stacks, uint32_t process, int32_t pid, uint32_t parent);
void stacks_exec(struct stacks *stacks, uint32_t process);
void stacks_end_process(struct stacks *stacks, uint32_t process);
/* Adds a live mapping. The caller leaves the pids in `mapped` unset. */
void stacks_map(struct stacks *stacks, uint32_t process, struct mapped mapped, uint64_t offset);
/* Adds a mapping whose module the caller has made. */
void stacks_place(struct stacks *stacks, uint32_t process, struct mapping mapping);
/* Reads the mappings from /proc again, because records of them may have been lost. */
void stacks_reload(struct stacks *stacks, uint32_t process);
/* Does the same, but not until a stack needs the mappings. */
void stacks_forget(struct stacks *stacks, uint32_t process);
/*
 * Once there are many modules, retires those that no process has had mapped since the last time.
 * Returns false if it did not look. No other thread may be reading modules during the call.
 */
bool stacks_retire_unused(struct stacks *stacks, int64_t now_ns);

/* The stack is never empty, and is valid until the next call. */
const struct stack *stacks_resolve(struct stacks *stacks, const struct capture *capture);
/* Gives the result of the last stacks_resolve. */
const struct stack *stacks_newest(const struct stacks *stacks);
/*
 * Looks for a managed runtime in all of a process's files. If there is one, returns it and sets
 * *problem to NULL or to a sentence that says why it cannot be read.
 */
const struct runtime *stacks_find_runtime(struct stacks *stacks, uint32_t process,
					  const char **problem);
/* Returns NULL for an unknown process. */
const struct space *stacks_space(struct stacks *stacks, uint32_t process);
/*
 * Gives the number of the system call that returns to `pc`, or -1 if there is none. On ARM the
 * number is in a register and not in the code, so it gives 0 for every system call.
 */
int stacks_system_call(struct stacks *stacks, uint32_t process, uint64_t pc);
/* The same for a call on x86-64 that the C library has the number of on its stack. */
int stacks_cancellable_call(struct stacks *stacks, uint32_t process, uint64_t pc,
			    const uint8_t *stack, size_t stack_bytes);
