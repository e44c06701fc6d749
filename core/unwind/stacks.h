/* The address spaces of the target's processes, and the stacks taken in them. [collector] */
#ifndef UNWIND_STACKS_H
#define UNWIND_STACKS_H

#include "symbols/names.h"
#include "unwind/unwind.h"

struct stacks {
	struct modules modules;
	struct map spaces; /* by process id */
	struct unwinder unwinder;
	struct names data_names;
	bool unreported; /* nothing tells of new mappings, so /proc is read often */
	bool lazy;       /* there are many processes, and most will never be sampled */
	int64_t swept_ns;
	struct stack stack; /* the latest */
};

enum capture_method {
	CAPTURE_LEAF,
	CAPTURE_CHAIN,
	CAPTURE_COPY,
	CAPTURE_UNWOUND /* by another tool: a chain whose callers point into their calls */
};

/* What was taken from a thread at one moment. */
struct capture {
	uint32_t process;
	int64_t time_ns;
	const uint64_t *kernel_chain; /* leaf first */
	size_t kernel_count;

	enum capture_method method;
	bool has_user;              /* kernel threads, and threads that are exiting, have none */
	const struct arch *arch;    /* for COPY and CHAIN; NULL if it is not known */
	struct registers registers; /* LEAF uses only the PC */
	const uint64_t *user_chain;
	size_t user_count;
	struct memory memory;
	size_t wanted_bytes; /* how much of the stack the kernel was to copy */
};

/* The paths must outlive it. */
int stacks_new(const struct symbol_paths *paths, struct stacks **out);
void stacks_free(struct stacks *stacks);
int stacks_open(bool lazy, struct stacks **out);
void stacks_close(struct stacks *stacks);
void stacks_poll_mappings(struct stacks *stacks);
struct modules *stacks_modules(struct stacks *stacks);
bool stacks_retire_unused(struct stacks *stacks, int64_t now_ns);

/*
 * A process appears: as a copy of its parent, or with no parent as /proc shows it. One with pid 0
 * is not on this machine, and only `stacks_place` tells of its mappings.
 */
void stacks_add_process(struct stacks *stacks, uint32_t process, int32_t pid, uint32_t parent);
void stacks_exec(struct stacks *stacks, uint32_t process);
void stacks_end_process(struct stacks *stacks, uint32_t process);
/* The pids of `mapped` are filled in here. */
void stacks_map(struct stacks *stacks, uint32_t process, struct mapped mapped, uint64_t offset);
void stacks_place(struct stacks *stacks, uint32_t process, struct mapping mapping);
/* Reads the mappings from /proc again, after reports of them may have been missed. */
void stacks_reload(struct stacks *stacks, uint32_t process);

/* The same, but only once a stack needs them. */
void stacks_forget(struct stacks *stacks, uint32_t process);

/*
 * Once there are many files, retires those that nothing has had mapped since the last sweep. Nobody
 * else may be reading modules meanwhile; `others` are their tables.
 */
void stacks_sweep(struct stacks *stacks, struct names *others, int64_t now_ns);

/* Never empty. Valid until the next call. */
const struct stack *stacks_resolve(struct stacks *stacks, const struct capture *capture);
bool stacks_name_data(struct stacks *stacks, uint32_t process, uint64_t address,
		      struct buffer *out);

/* site.c: what the code says about a call into the kernel or into a library. */
/* The number of the system call that returns to `pc`, or -1. On ARM, whose code does not say, 0. */
int stacks_system_call(struct stacks *stacks, uint32_t process, uint64_t pc);
/* Of the latest stack; as in struct lanetop_site. Returns the library. */
const char *stacks_site(struct stacks *stacks, struct buffer *function, struct buffer *calls);

#endif
