/*
 * The lanetop plugin ABI. The manual page lanetop-plugin(3) gives an overview.
 *
 * A plugin is a shared object that exports one constant, lanetop_plugin_v1, and links to nothing
 * in the program. In these headers, "the host" is lanetop itself.
 *
 * Structs: every struct starts with its size. New members are only ever added at the end, and a
 * member that is zero asks for the old behaviour. So set `size` with sizeof, and leave the members
 * that you do not use zeroed.
 *
 * Threads: the host never calls a plugin from two threads at once. A plugin may call the host's
 * functions, and those of an extension, only while the host is calling the plugin. All plugins
 * share one event loop, so a plugin must not block.
 *
 * Ownership: the host copies whatever a plugin gives it. Whatever the host passes to a callback is
 * valid until that callback returns.
 *
 * Errors: a function that returns int32_t returns 0 or a negative errno. A function that returns
 * an id returns 0 when it fails.
 *
 * Time: all times are nanoseconds on CLOCK_MONOTONIC.
 */
#ifndef LANETOP_PLUGIN_H
#define LANETOP_PLUGIN_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * The level rises when the host gains a feature, and a host refuses a plugin that needs a higher
 * level than its own. Level 2 added links, arguments, a track's depth, and keeping stack ids.
 */
#define LANETOP_ABI_LEVEL 2

/* The kinds of track. The kind decides which records a track accepts. */
#define LANETOP_TRACK_GROUP 1    /* a heading for other tracks; it accepts no records */
#define LANETOP_TRACK_LEVEL 2    /* COUNTER records; each value holds until the next record */
#define LANETOP_TRACK_TOTAL 3    /* COUNTER records of a running total, which is shown as a rate */
#define LANETOP_TRACK_SLICES 4   /* BEGIN, SWITCH and END records */
#define LANETOP_TRACK_SAMPLES 5  /* SAMPLE records */
#define LANETOP_TRACK_INSTANTS 6 /* INSTANT records */

/*
 * A role tells the views what a track means. These are the roles that the views know. A track with
 * any other role is drawn and summarised according to its kind.
 */

/* The samples of one thread. The track is named after the event that was sampled. */
#define LANETOP_ROLE_SAMPLE "cpu.sample"
/*
 * The scheduler states of one thread. A slice's value is the thread's priority, and a link of the
 * kind LANETOP_LINK_WAKE_UP names the thread that woke it. (At level 1, `tid` names that thread.)
 */
#define LANETOP_ROLE_STATE "thread.state"
/* What ran on one CPU. A slice's `tid` is the thread that ran. */
#define LANETOP_ROLE_CPU "cpu.run"
/* The running total of the target's CPU time, in nanoseconds. */
#define LANETOP_ROLE_CPU_TIME "cpu.time"
/* The part of the target's CPU time that a hypervisor took away. */
#define LANETOP_ROLE_STOLEN "cpu.stolen"
/* What a hypervisor took from the whole machine, while the target's part could not be measured. */
#define LANETOP_ROLE_MACHINE_STOLEN "cpu.machine_stolen"
/* CPU time that is missing from "cpu.time", and that only the kernel's own accounting shows. */
#define LANETOP_ROLE_UNSEEN "cpu.unseen"
/* The running total of the CPU time that the kernel charged a thread outside its running slices. */
#define LANETOP_ROLE_SWITCHING "cpu.switching"
/* The running total of the times that a thread got a CPU without a running slice of its own. */
#define LANETOP_ROLE_SKIPPED_SWITCHES "thread.skipped-switches"
/*
 * What the track's CPU ran besides the target, while threads waited for a CPU. A slice's label,
 * `tid` and `address` are the name, the tid and the pid of a thread; an id that is not known is 0.
 * The CPU was idle if the slice's state is LANETOP_STATE_SLEEPING.
 */
#define LANETOP_ROLE_CPU_OTHERS "cpu.others"
/* Samples of one thread's page faults, which are taken only while the target's memory grows. */
#define LANETOP_ROLE_FAULTS "memory.faults"
/* The private memory that one process has allocated, whether or not it is resident. */
#define LANETOP_ROLE_ALLOCATED "memory.allocated"
#define LANETOP_ROLE_FREQUENCY "cpu.frequency"   /* the frequency of the track's CPU, in Hz */
#define LANETOP_ROLE_CPU_BUSY "cpu.busy"         /* how busy all the machine's CPUs are, in % */
#define LANETOP_ROLE_ONE_CPU_BUSY "cpu.busy.one" /* how busy the track's CPU is, in % */
#define LANETOP_ROLE_LOAD "cpu.load"       /* three tracks: the load over 1, 5 and 15 minutes */
#define LANETOP_ROLE_SWAP_USED "swap.used" /* in bytes */
#define LANETOP_ROLE_SWAP_FREE "swap.available"     /* the rest of the swap space */
#define LANETOP_ROLE_GPU_BUSY "gpu.busy"            /* how busy a GPU is, in % */
#define LANETOP_ROLE_GPU_USE "gpu.use"              /* one process's part of "gpu.busy" */
#define LANETOP_ROLE_GPU_WORK "gpu.work"            /* slices; thread `tid` submitted the work */
#define LANETOP_ROLE_MEMORY_USED "memory.used"      /* the machine's memory in use, in bytes */
#define LANETOP_ROLE_MEMORY_FREE "memory.available" /* the rest of the machine's memory */
#define LANETOP_ROLE_RESIDENT "memory.resident"     /* one process's resident memory */
#define LANETOP_ROLE_THROTTLED "cgroup.throttled"   /* the running total of throttled time, in ns */
#define LANETOP_ROLE_QUOTA "cgroup.quota"           /* the cgroup's CPU limit, in % of one CPU */
#define LANETOP_ROLE_SUMMARY "summary"              /* a group that the screen shows folded */
#define LANETOP_ROLE_COUNTERS "counters"            /* for a note that only that view shows */
/*
 * One thread's waits of one kind. The track is named after the kind. A slice's label and address
 * identify the object that the thread waited for, and `tid` is the thread seen to own the object.
 */
#define LANETOP_ROLE_WAIT "wait"
/*
 * A lock of a process, during the times when it has waiters. A slice's value is the number of
 * waiters, and its other members mean the same as for a wait. A track that has no address shows
 * several locks, one after another.
 */
#define LANETOP_ROLE_LOCK "lock"
/* The times in which a garbage collector has stopped a process. The label names the collector. */
#define LANETOP_ROLE_GC_PAUSE "gc.pause"
/* Instants at which the track's thread woke the waiting thread `tid`, in `stack`. */
#define LANETOP_ROLE_WAKE_UPS "wait.wake-ups"
/*
 * Slices, instants and counters that the profiled program has named. A thread's slices have one
 * track for each level of nesting; see `depth` in struct lanetop_track. The slices on the tracks
 * of a process do not nest.
 */
#define LANETOP_ROLE_MARKER "marker"
/*
 * One thread's system calls. A slice's label is the call's name, and its value is the errno if the
 * call failed. If the call is made on a descriptor, `address` is 1 + that descriptor.
 */
#define LANETOP_ROLE_SYSCALL "syscall"
/* One descriptor of a process, whose number is the track's address. A slice's label is its file. */
#define LANETOP_ROLE_DESCRIPTOR "descriptor"
/*
 * The rendered frames of one surface. A slice's value is the frame's duration in nanoseconds, which
 * is longer than the slice where frames overlap. The integer argument LANETOP_KEY_FRAME is the
 * frame's number. (At level 1, `address` is the number.) The label is one of these three, or none.
 */
#define LANETOP_ROLE_FRAME "frame"
#define LANETOP_FRAME_JANKY "janky"
#define LANETOP_FRAME_FIRST "first"       /* the first frame, which is not timed */
#define LANETOP_FRAME_SNAPSHOT "snapshot" /* not timed, since taking a snapshot slowed it */
/*
 * The GPU's work on rendered frames. A slice's value is the GPU's time in nanoseconds, and it gives
 * the number of its frame in the same way as a slice of LANETOP_ROLE_FRAME.
 */
#define LANETOP_ROLE_PASS "frame.pass"
/* Instants whose labels are the parts of a frame snapshot. docs/format.md describes the parts. */
#define LANETOP_ROLE_SNAPSHOT "frame.snapshot"
/* Instants whose labels report on an edited shader. docs/format.md describes them too. */
#define LANETOP_ROLE_REPLACEMENT "frame.replacement"

/* The state that a slice stands for. The host keeps an index of the time spent in each state. */
#define LANETOP_STATE_ACTIVE 0 /* for every slice that is not a scheduler state */
#define LANETOP_STATE_RUNNING 1
#define LANETOP_STATE_RUNNABLE 2
#define LANETOP_STATE_SLEEPING 3
#define LANETOP_STATE_BLOCKED 4 /* uninterruptible sleep */

struct lanetop_track {
	uint32_t size;
	uint32_t kind;
	const char *name;
	const char *role; /* optional */
	const char *unit; /* optional; values in "%", "ns" and "bytes" are scaled for display */
	uint32_t parent;  /* optional: another track of the same plugin */
	uint32_t task;    /* optional: the id of a thread or process, from the tasks extension */
	uint32_t flags;   /* 0 or LANETOP_HAS_CPU */
	uint32_t cpu;
	/* Set bit (1 << state) if the time in that state is an estimate. For a counter, use 1. */
	uint32_t estimated;
	/*
	 * For LANETOP_ROLE_MARKER: how many slices enclose the slices of this track. The track of
	 * depth 0 is the parent of the deeper ones. (At level 1, `address` is the depth.)
	 */
	uint32_t depth;
	uint64_t address; /* optional: where the track's subject lies in its process's memory */
};

/* The types of record. The host skips a record whose type it does not know. */
#define LANETOP_RECORD_COUNTER 1 /* `value` is the new value, or NaN if that is not known */
#define LANETOP_RECORD_BEGIN 2   /* opens a slice inside the slices that are already open */
#define LANETOP_RECORD_END 3     /* ends the innermost slice */
#define LANETOP_RECORD_SWITCH 4  /* ends the innermost slice, if there is one, and opens another */
#define LANETOP_RECORD_SAMPLE 5  /* has a `stack`; `value` is its weight, in the track's unit */
#define LANETOP_RECORD_INSTANT 6 /* has a `label` */
/* `value` records were lost between time_ns and until_ns. Track 0 means all the plugin's tracks. */
#define LANETOP_RECORD_LOST 7

/* The flags of a record. */
#define LANETOP_HAS_CPU 1U   /* `cpu` is set */
#define LANETOP_HAS_VALUE 2U /* `value` is set; only slices and instants need this flag */
#define LANETOP_CONTINUES 4U /* this is still the previous slice, but more is known about it */
#define LANETOP_BORROWED 8U  /* `stack` was taken at a similar earlier event, not at this one */
#define LANETOP_RELEASED 16U /* thread `tid` released the lock at this time, in `stack` */
#define LANETOP_DEADLOCKED \
	32U /* this wait is part of a cycle of threads that wait for each other */
#define LANETOP_LATE_LABEL 64U  /* `label` was read after the event, and may name something else */
#define LANETOP_UNFINISHED 128U /* for END, since level 2: the slice's real end was not seen */

/* The kinds of link that the views know. Any other text is allowed as a kind too. */
#define LANETOP_LINK_WAKE_UP "wake-up" /* leads to the thread that woke this one */

/*
 * A link leads from a record back to its cause: a moment on another track. Name either a track or
 * a thread. A thread stands for its track of LANETOP_ROLE_STATE, and may be outside the target.
 */
struct lanetop_link {
	uint32_t size;
	uint32_t track; /* a track of the same plugin, whose thread or process has not ended */
	const char *kind;
	int64_t time_ns; /* the moment on the other track; 0 means the record's own time */
	int32_t tid;
	uint32_t reserved;
};

/* The types of argument. The host skips an argument whose type it does not know. */
#define LANETOP_ARGUMENT_INTEGER 1
#define LANETOP_ARGUMENT_REAL 2
#define LANETOP_ARGUMENT_STRING 3
#define LANETOP_ARGUMENT_BOOLEAN 4 /* `value.integer` is 0 for false */
#define LANETOP_ARGUMENT_ADDRESS 5

/* The keys that the views know. Any other text is allowed as a key too. */
#define LANETOP_KEY_FRAME "frame" /* an integer: the number of a rendered frame */
/* A boolean on the release of a read-write lock: readers held it, and `tid` was the last of them.
 */
#define LANETOP_KEY_READERS "readers"

/*
 * A named value that describes a slice, an instant or a sample. Unlike a label, a string argument
 * is freed together with its record, so every record may have a different one.
 */
struct lanetop_argument {
	uint32_t size;
	uint32_t type;
	const char *key;
	union {
		int64_t integer;
		double real;
		const char *string;
		uint64_t address;
	} value;
};

/*
 * The room for all the links and arguments of one record. Each of them takes 19 bytes, plus the
 * length of its key or kind, plus the length of its string.
 */
#define LANETOP_ANNOTATION_BYTES 4096

/*
 * The records of one track must come in time order. If a record is earlier than the one before it,
 * the host gives it the time of that one.
 */
struct lanetop_record {
	uint32_t size;
	uint32_t type;
	int64_t time_ns;
	double value;
	uint32_t track;
	uint32_t flags;
	uint32_t label; /* optional: an id from `intern` */
	uint32_t stack; /* optional: an id from the perf extension or the stacks extension */
	uint32_t state;
	uint32_t cpu;
	int32_t tid; /* optional: another thread that the record is about */
	uint32_t reserved;
	int64_t until_ns;
	uint64_t address; /* optional: the address of the object that the record is about */
	/* Optional arrays, for BEGIN, SWITCH, INSTANT and SAMPLE records. */
	const struct lanetop_link *links;
	const struct lanetop_argument *arguments;
	uint32_t link_count, argument_count;
};

struct lanetop_host {
	uint32_t size;
	uint32_t abi_level;
	int64_t (*now)(const struct lanetop_host *host);
	/*
	 * Returns the id of a label. The host keeps every label until the run ends, so the number
	 * of different labels must be bounded.
	 */
	uint32_t (*intern)(const struct lanetop_host *host, const char *text);
	/* Declares a track, and returns its id. The same declaration always gives the same id. */
	uint32_t (*track)(const struct lanetop_host *host, const struct lanetop_track *track);
	/*
	 * Adds an array of `count` records, and returns the first error. -EINVAL means that a
	 * record did not suit its track and was left out, or that a link or an argument was
	 * malformed. -E2BIG means that a link or an argument did not fit. A record is still added
	 * when one of its links or arguments is left out.
	 */
	int32_t (*emit)(const struct lanetop_host *host, const struct lanetop_record *records,
			uint32_t count);
	/*
	 * Asks the host to call `ready` whenever fd is readable. Before you close fd, call this
	 * again with NULL for `ready`.
	 */
	int32_t (*watch)(const struct lanetop_host *host, int32_t fd,
			 void (*ready)(void *user, int32_t fd), void *user);
	/* Sets how often the host calls `collect`. The default is 100 ms, and 0 means never. */
	void (*set_period)(const struct lanetop_host *host, int64_t period_ns);
	/*
	 * Returns the value of one of the plugin's options, which the host has already checked.
	 * The text is valid until `close` returns, or `change` is called.
	 */
	const char *(*option_text)(const struct lanetop_host *host, const char *name);
	/* Returns an option as a number: an integer, 0 or 1 for a boolean, or a choice's index. */
	int64_t (*option_number)(const struct lanetop_host *host, const char *name);
	/*
	 * Tells the user, in a full sentence, what is estimated or not permitted and what to do
	 * about it. The note is shown with every view that reads tracks of `role`. If `role` is
	 * NULL, the note is shown with all views.
	 */
	void (*note)(const struct lanetop_host *host, const char *role, const char *text);
	/* Gives the reason for the error that `open` or `collect` is about to return. */
	void (*explain)(const struct lanetop_host *host, const char *reason);
	/* Returns an extension's table of functions, or NULL. Each extension has its own header. */
	const void *(*extension)(const struct lanetop_host *host, const char *id);
};

#define LANETOP_OPTION_INTEGER 1
#define LANETOP_OPTION_BOOLEAN 2
#define LANETOP_OPTION_TEXT 3
#define LANETOP_OPTION_CHOICE 4

struct lanetop_option {
	uint32_t size;
	uint32_t type;
	const char *name;
	const char *fallback; /* the default value, as it would be written in a settings file */
	const char *help;
	int64_t min, max;    /* for INTEGER: the smallest and the largest value that is allowed */
	const char *choices; /* for CHOICE: the allowed values, separated by '|' */
};

/* The commands that `control` receives. A plugin must ignore a command that it does not know. */
#define LANETOP_CONTROL_RESUME 1 /* collection starts, for the first time or after a pause */
/* Collection stops. This is also sent before `close`. The host then ends all open slices. */
#define LANETOP_CONTROL_PAUSE 2
#define LANETOP_CONTROL_SNAPSHOT 3 /* the user asks for a snapshot of the next rendered frame */
/*
 * Since level 2. lanetop is about to be stopped, as by Ctrl-Z, and has been continued. In between,
 * a plugin must not keep any thread of the target stopped.
 */
#define LANETOP_CONTROL_SUSPEND 4
#define LANETOP_CONTROL_CONTINUE 5

struct lanetop_plugin {
	uint32_t size;
	uint32_t
		abi_level; /* the level that the plugin needs; LANETOP_ABI_LEVEL is always enough */
	const char *name;  /* the name of the plugin's file, without ".so" */
	const char *description;
	const struct lanetop_option *options; /* optional: an array that ends with a zeroed entry */
	/*
	 * The host calls this before a launched command calls exec, or later when the user turns
	 * the plugin on. If it fails, it must free whatever it has allocated, and the other
	 * plugins carry on. The exception is -EDOM, which means that an option's value is wrong
	 * and stops lanetop from starting.
	 */
	int32_t (*open)(const struct lanetop_host *host, void **state);
	/*
	 * Optional: the host calls this once in each period. After a failure the host calls it less
	 * often, and shows the time until the next success as a gap.
	 */
	int32_t (*collect)(void *state, int64_t now_ns);
	/* Optional. The host itself releases the plugin's watches, perf events and kept stacks. */
	void (*close)(void *state);
	/* Optional: receives the LANETOP_CONTROL_ commands. */
	void (*control)(void *state, uint32_t command, int64_t time_ns);
	/*
	 * Optional, since level 2: the user has changed options, and the host gives their new
	 * values from now on. After an error, the old values are back. Without this function, the
	 * host closes the plugin and opens it again.
	 */
	int32_t (*change)(void *state);
};

extern __attribute__((visibility("default"))) const struct lanetop_plugin lanetop_plugin_v1;

#ifdef __cplusplus
}
#endif

#endif
