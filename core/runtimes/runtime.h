/*
 * The one interface for a managed runtime: an interpreter or a virtual machine, whose functions
 * have no native frames and no symbols. Each runtime has a folder, and defines a runtime_type.
 *
 * A stack is unwound about 100 ms after it was sampled. What a runtime needs and cannot find that
 * late, it reads in `observe`, within microseconds of the sample.
 *
 * A runtime's memory may hold anything, and may change between two reads. Check every type, bound
 * every length and loop, and give no frame rather than a doubtful one. The callers in runtimes.c
 * hold the runtime's lock.
 */
#pragma once

#include <lanetop/stacks.h>

#include "base/error.h"
#include "base/map.h"
#include "binary/exports.h"
#include "binary/stack_copy.h"
#include "runtimes/functions.h"
#include "runtimes/remote.h"

#define MOST_MANAGED_FRAMES 1024
#define MOST_INLINED_FRAMES 64
/* The anchor of frames whose callers were too many to read. */
#define ANCHOR_BEYOND_STACK UINT64_MAX

struct managed_frame {
	struct managed_function *function; /* NULL if it could not be read */
	uint32_t line;                     /* 0 if it is not known */
	bool is_inlined;                   /* into the frame that follows */
	uint64_t anchor; /* an address in the native stack frame that runs it, or 0 if not known */
};

struct address_range {
	uint64_t start, end;
};

static inline bool range_has(struct address_range range, uint64_t address)
{
	return address >= range.start && address < range.end;
}

enum runtime_lock_kind {
	RUNTIME_LOCK_NONE,
	RUNTIME_LOCK_MUTEX = LANETOP_RUNTIME_MUTEX,
	RUNTIME_LOCK_RWLOCK = LANETOP_RUNTIME_RWLOCK,
	RUNTIME_LOCK_GIL = LANETOP_RUNTIME_GIL
};

/* A lock of the runtime. The thread waits for it if it waits on a futex in `futexes`. */
struct runtime_lock {
	enum runtime_lock_kind kind;
	const char *name; /* a constant text, such as "monitor" */
	uint64_t
		address; /* It tells the lock from others, and need not be where the lock is now. */
	struct address_range futexes;
	int32_t holder; /* the tid that the holder has in its own PID namespace, or 0 */
};

/* What a thread was doing, in the runtime's terms. It is a plain value of varying size. */
struct observation {
	bool has_frames; /* false if they could not be read */
	bool is_collecting;
	struct runtime_lock lock;
	size_t count;
	struct managed_frame frames[]; /* the innermost first; `observe` has room for the most */
};

/* A thread at one moment, as the kernel has copied it. */
struct thread_copy {
	int32_t tid;
	const struct arch *arch;
	const struct registers *registers;
	struct memory memory;
	bool may_wait; /* it is not a sample of the CPU's time */
};

/* One native stack frame that may run the runtime's generated code. */
struct runtime_step {
	const struct arch *arch;
	struct memory memory;
	const struct observation *observation; /* may be NULL */
	bool interrupted;  /* the frame may be at any instruction, and not only at a call */
	bool is_generated; /* false if the code lies in the runtime's own file */
	uint64_t address;  /* for a caller, the last byte of its call instruction */
	uint64_t bytecode; /* what the frame interprets, if its unwind table says so; or 0 */
	int64_t time_ns;   /* when the stack was copied */

	struct registers registers; /* the step turns them into those of the caller */
	/* The step fills these with what is to stand in the native frame's place. */
	bool keeps_native_frame;
	size_t count;
	struct managed_frame frames[MOST_INLINED_FRAMES];
	struct Dwarf_CFI_s
		*table; /* the unwind table of generated code; valid until the next step */
};

/* A result of a step: it has only named the frame, and an unwind table leads to the caller. */
#define RUNTIME_STEP_BY_TABLE 2

/* A time in which the garbage collector has stopped the program. */
struct pause {
	int64_t from_ns, to_ns;
	const char *label; /* valid for as long as the runtime */
	bool is_estimate;
};

/* The runtime of one process. */
struct runtime {
	const struct runtime_type *type;
	int32_t pid;
	struct remote *remote;
	struct managed_functions *functions;
	struct map inner_tids;
	VEC(struct pause) pauses; /* those that have not been recorded yet, oldest first */

	/* `open` sets these, and they never change afterwards. */
	void *state;
	char version[48];
	struct address_range interpreter; /* the native function that runs bytecode */
	struct address_range collector;   /* the native function that collects garbage */
	bool shows_pauses;
};

/* The symbols of the runtime's file. Add `bias` to an address to find it in the process. */
struct runtime_symbols {
	const struct symbols *table;
	uint64_t bias;
};

/* For which stacks a runtime needs `observe`. Each level includes the one before. */
enum prompt_need {
	PROMPT_NEVER,
	PROMPT_AT_SWITCHES,
	PROMPT_ALWAYS
};

struct runtime_type {
	const char *name, *language;
	/* For the command `doctor`: what lanetop reads, and why it may see no pauses. */
	const char *gives, *without_pauses;
	const char *marker;  /* a file is this runtime if it exports this symbol */
	const char *symbols; /* patterns for all the symbols that `open` wants */
	bool wants_private_symbols;
	enum prompt_need prompt;

	/*
	 * Returns -EAGAIN while the runtime is still starting, and -ENOTSUP with a reason for a
	 * version that it does not know. After any result, `close` must accept the state.
	 */
	int (*open)(struct runtime *runtime, struct runtime_symbols symbols, struct error *why);
	void (*close)(void *state);
	/*
	 * Fills in a zeroed observation. It runs on a thread that holds up the program. With
	 * PROMPT_NEVER it is not called.
	 */
	void (*observe)(struct runtime *runtime, const struct thread_copy *thread,
			struct observation *out);
	/*
	 * For a runtime whose frames are on the native stack. Returns -ENOENT if the code is not
	 * the runtime's. The step's frames count even after another error, which ends the stack:
	 * -ENODATA if the copy is too short, or else -EINVAL.
	 *
	 * Without this function, the observation's frames are put in at their anchors.
	 */
	int (*step)(struct runtime *runtime, struct runtime_step *step);
	/* Optional: adds to `pauses`. Without it, they are estimated from the samples. */
	void (*poll_pauses)(struct runtime *runtime);
};

extern const struct runtime_type runtime_art, runtime_cpython, runtime_hotspot, runtime_v8;

/* Gives where the first symbol that matches lies in the process, or zeroes. */
struct address_range runtime_find_symbol(struct runtime_symbols symbols, const char *patterns);
/* Gives the id that a thread has in its own PID namespace. */
int32_t runtime_inner_tid(struct runtime *runtime, int32_t tid);

/* Returns false if the observation is full. */
static inline bool observation_add(struct observation *observation, struct managed_frame frame)
{
	if (observation->count == MOST_MANAGED_FRAMES)
		return false;
	observation->frames[observation->count++] = frame;
	return true;
}
