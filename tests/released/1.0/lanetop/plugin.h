/*
 * The lanetop plugin ABI; see lanetop-plugin(3).
 *
 * A plugin is a shared object that exports one constant, lanetop_plugin_v1, and links to nothing
 * in the program. Every struct starts with its size. Members are only ever appended, and zero
 * means the old behaviour, so set `size` with sizeof and leave the rest of a struct zeroed.
 *
 * Threads: lanetop never calls a plugin from two threads at once, and every host and extension
 * function may be called only from inside such a call. Those calls share one loop: do not block.
 * Ownership: the host copies whatever it is given. What it passes to a callback is valid until
 * the callback returns.
 * Errors: functions that return int32_t give 0 or a negative errno. Those that return an id give
 * 0 on failure.
 * Time: nanoseconds on CLOCK_MONOTONIC.
 */
#ifndef LANETOP_PLUGIN_H
#define LANETOP_PLUGIN_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Rises when the host gains something. A host refuses a plugin that needs a higher level. */
#define LANETOP_ABI_LEVEL 1

/* Track kinds. */
#define LANETOP_TRACK_GROUP 1    /* no records: a heading for other tracks */
#define LANETOP_TRACK_LEVEL 2    /* COUNTER records, each holding until the next */
#define LANETOP_TRACK_TOTAL 3    /* COUNTER records of a running total, shown as a rate */
#define LANETOP_TRACK_SLICES 4   /* BEGIN, SWITCH and END records */
#define LANETOP_TRACK_SAMPLES 5  /* SAMPLE records */
#define LANETOP_TRACK_INSTANTS 6 /* INSTANT records */

/* Roles that the views know. A track with any other role is drawn and summarised by its kind. */
#define LANETOP_ROLE_SAMPLE "cpu.sample"  /* a thread's samples; the name is the event's */
#define LANETOP_ROLE_STATE "thread.state" /* a thread's states; tid woke it, value is priority */
#define LANETOP_ROLE_CPU "cpu.run"        /* what ran on one CPU; tid is the thread */
#define LANETOP_ROLE_CPU_TIME "cpu.time"  /* the running total of the target's CPU time, in ns */
#define LANETOP_ROLE_STOLEN "cpu.stolen"  /* the part of that which a hypervisor took away */
#define LANETOP_ROLE_UNSEEN \
	"cpu.unseen" /* CPU time beyond it, which only the kernel's accounts have */
#define LANETOP_ROLE_FREQUENCY "cpu.frequency"      /* of the track's CPU, in Hz */
#define LANETOP_ROLE_CPU_BUSY "cpu.busy"            /* the whole machine's, in % */
#define LANETOP_ROLE_GPU_BUSY "gpu.busy"            /* in % */
#define LANETOP_ROLE_GPU_USE "gpu.use"              /* a process's part of that */
#define LANETOP_ROLE_GPU_WORK "gpu.work"            /* slices; tid submitted it */
#define LANETOP_ROLE_MEMORY_USED "memory.used"      /* the machine's, in bytes */
#define LANETOP_ROLE_MEMORY_FREE "memory.available" /* and the rest of it */
#define LANETOP_ROLE_RESIDENT "memory.resident"     /* a process's */
#define LANETOP_ROLE_THROTTLED "cgroup.throttled"   /* a running total, in ns */
#define LANETOP_ROLE_QUOTA "cgroup.quota"           /* in % of one CPU */
#define LANETOP_ROLE_SUMMARY "summary"              /* a group that starts folded */
#define LANETOP_ROLE_COUNTERS "counters"            /* for a note that goes with that view alone */
/*
 * A thread's waits of the kind that the track is named after. The label and the address are the
 * object's, and tid is the thread that was seen to own it.
 */
#define LANETOP_ROLE_WAIT "wait"
/*
 * A process's lock while it has waiters: the value counts them, and the rest is as for a wait. A
 * track without an address serves several locks in turn.
 */
#define LANETOP_ROLE_LOCK "lock"
/*
 * Slices that a program has named, on a track for each depth, which is the track's address. On a
 * process's tracks they do not nest. Its instants and counters have this role too.
 */
#define LANETOP_ROLE_MARKER "marker"
/*
 * A surface's frames. A slice's value is the frame's duration in ns, which is longer than the slice
 * where frames overlap, and its address the frame's number. The label is one of these, or none.
 */
#define LANETOP_ROLE_FRAME "frame"
#define LANETOP_FRAME_JANKY "janky"
#define LANETOP_FRAME_FIRST "first"       /* it has no duration */
#define LANETOP_FRAME_SNAPSHOT "snapshot" /* nor has this, which lanetop slowed down */
/* The GPU's work on the frame whose number is the address; the value is its time in ns. */
#define LANETOP_ROLE_PASS "frame.pass"
/* Instants whose labels are the parts of a snapshot, as docs/format.md describes them. */
#define LANETOP_ROLE_SNAPSHOT "frame.snapshot"

/* What a slice stands for. Time in each is indexed. */
#define LANETOP_STATE_ACTIVE 0 /* anything that is no scheduler state */
#define LANETOP_STATE_RUNNING 1
#define LANETOP_STATE_RUNNABLE 2
#define LANETOP_STATE_SLEEPING 3
#define LANETOP_STATE_BLOCKED 4 /* uninterruptible sleep */

struct lanetop_track {
	uint32_t size;
	uint32_t kind;
	const char *name;
	const char *role; /* optional */
	const char *unit; /* optional; "%", "ns" and "bytes" are scaled for display */
	uint32_t parent;  /* optional: a track of the same plugin */
	uint32_t task;    /* optional: a thread or process id from the tasks extension */
	uint32_t flags;   /* LANETOP_HAS_CPU */
	uint32_t cpu;
	/* Bit (1 << state) for each state whose time is an estimate; 1 for a whole counter. */
	uint32_t estimated;
	uint32_t reserved;
	uint64_t address; /* optional: of what the track is about, in its process */
};

/* Record types. Unknown ones are skipped. */
#define LANETOP_RECORD_COUNTER 1 /* value; NaN when it is not known */
#define LANETOP_RECORD_BEGIN 2   /* opens a slice inside those that are open */
#define LANETOP_RECORD_END 3     /* ends the innermost slice */
#define LANETOP_RECORD_SWITCH 4  /* ends the innermost slice, if any, and opens another */
#define LANETOP_RECORD_SAMPLE 5  /* stack; value is its weight in the track's unit */
#define LANETOP_RECORD_INSTANT 6 /* label */
#define LANETOP_RECORD_LOST 7    /* `value` records up to until_ns; track 0 means all of ours */

#define LANETOP_HAS_CPU 1U     /* `cpu` is set */
#define LANETOP_HAS_VALUE 2U   /* a slice's or instant's `value` is set */
#define LANETOP_CONTINUES 4U   /* the slice is the one before, with more known of it */
#define LANETOP_BORROWED 8U    /* `stack` was not taken now, but at a like event before */
#define LANETOP_RELEASED 16U   /* `tid` let go of the lock here, at `stack` */
#define LANETOP_DEADLOCKED 32U /* the wait is part of a cycle of owners */
#define LANETOP_LATE_LABEL 64U /* `label` was found out afterwards, and may be another's */

/* Within a track, records come in time order; an earlier one is moved up to its predecessor. */
struct lanetop_record {
	uint32_t size;
	uint32_t type;
	int64_t time_ns;
	double value;
	uint32_t track;
	uint32_t flags;
	uint32_t label; /* optional: from intern() */
	uint32_t stack; /* optional: from the perf or stacks extension */
	uint32_t state;
	uint32_t cpu;
	int32_t tid; /* optional: another thread that the record is about */
	uint32_t reserved;
	int64_t until_ns;
	uint64_t address; /* optional: of the object that the record is about */
};

struct lanetop_host {
	uint32_t size;
	uint32_t abi_level;
	int64_t (*now)(const struct lanetop_host *host);
	/* An id for a label. Strings last as long as the run, so keep their number bounded. */
	uint32_t (*intern)(const struct lanetop_host *host, const char *text);
	/* An id for a track. Declaring the same track again gives the same id. */
	uint32_t (*track)(const struct lanetop_host *host, const struct lanetop_track *track);
	/* Takes `count` records that lie back to back. -EINVAL if one did not fit its track. */
	int32_t (*emit)(const struct lanetop_host *host, const struct lanetop_record *records,
			uint32_t count);
	/* Calls `ready` whenever fd is readable. Pass NULL to stop, before closing fd. */
	int32_t (*watch)(const struct lanetop_host *host, int32_t fd,
			 void (*ready)(void *user, int32_t fd), void *user);
	/* How often `collect` is called: 100 ms until set, never if 0. */
	void (*set_period)(const struct lanetop_host *host, int64_t period_ns);
	/* The checked value of one of the plugin's options; valid until `close` returns. */
	const char *(*option_text)(const struct lanetop_host *host, const char *name);
	/* The same as a number: the integer, 0 or 1, or the choice's index. */
	int64_t (*option_number)(const struct lanetop_host *host, const char *name);
	/*
	 * Tells the user what is estimated or not permitted, and the remedy, in a sentence. It goes
	 * with every view that reads tracks of `role`, or with all views if that is NULL.
	 */
	void (*note)(const struct lanetop_host *host, const char *role, const char *text);
	/* Gives the reason for the error that `open` or `collect` is about to return. */
	void (*explain)(const struct lanetop_host *host, const char *reason);
	/* A table of further functions, or NULL: see the other headers. */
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
	const char *fallback; /* the default, as it would be written in a settings file */
	const char *help;
	int64_t min, max;    /* INTEGER: both ends are allowed */
	const char *choices; /* CHOICE: separated by '|' */
};

/* Commands to `control`. Unknown ones are to be ignored. */
#define LANETOP_CONTROL_RESUME 1   /* collection starts, for the first time or again */
#define LANETOP_CONTROL_PAUSE 2    /* it stops, also before `close`; the host ends open slices */
#define LANETOP_CONTROL_SNAPSHOT 3 /* the user asks for a snapshot of the next frame */

struct lanetop_plugin {
	uint32_t size;
	uint32_t abi_level; /* the level needed: LANETOP_ABI_LEVEL is always enough */
	const char *name;   /* the file's name without ".so" */
	const char *description;
	const struct lanetop_option *options; /* optional; ends with a zeroed entry */
	/*
	 * Runs before a launched command's exec, or when the user turns the plugin on. On failure
	 * it frees what it made, and the other plugins carry on; only -EDOM, which says that an
	 * option's value is wrong, stops lanetop from starting.
	 */
	int32_t (*open)(const struct lanetop_host *host, void **state);
	/* Optional. After a failure it is retried more slowly, and the time between is a gap. */
	int32_t (*collect)(void *state, int64_t now_ns);
	/* Optional. Watches and perf events are closed for the plugin. */
	void (*close)(void *state);
	/* Optional. */
	void (*control)(void *state, uint32_t command, int64_t time_ns);
};

extern __attribute__((visibility("default"))) const struct lanetop_plugin lanetop_plugin_v1;

#ifdef __cplusplus
}
#endif

#endif
