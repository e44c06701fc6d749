/*
 * The "perf" extension. It opens a perf event on every thread of the target, and calls the plugin
 * with decoded records. The records of all events, and the events of the tasks extension, arrive
 * together in time order, about 100 ms after they happened. The host pauses the events when the
 * user pauses, and it counts and shows the records that the kernel loses.
 */
#ifndef LANETOP_PERF_H
#define LANETOP_PERF_H

#include <lanetop/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LANETOP_EXTENSION_PERF "perf"

#define LANETOP_PERF_SAMPLE 1
#define LANETOP_PERF_SWITCH_IN 2
#define LANETOP_PERF_SWITCH_OUT 3
#define LANETOP_PERF_PREEMPTED 4 /* the thread was switched out while it was still runnable */
#define LANETOP_PERF_BLIND 5     /* records may be missing between time_ns and until_ns */
#define LANETOP_PERF_CAUGHT_UP 6 /* everything before time_ns has been delivered */
/*
 * Since level 2, and only with LANETOP_PERF_MAY_SKIP. Between SKIP_BEGIN and SKIP_END the event has
 * no records. SKIP_AHEAD has the time of the SKIP_BEGIN to come. It is delivered at that very time,
 * ahead of older records, and SKIP_END is delivered at once too. So a plugin can read what the
 * kernel has counted at both ends of the stretch.
 */
#define LANETOP_PERF_SKIP_AHEAD 7
#define LANETOP_PERF_SKIP_BEGIN 8
#define LANETOP_PERF_SKIP_END 9

#define LANETOP_CALL_NONE (-1)    /* the thread entered the kernel by a fault or an interrupt */
#define LANETOP_CALL_UNKNOWN (-2) /* neither the registers nor the code show the number */

/* The system call that a thread is in. */
struct lanetop_call {
	uint32_t size;
	/* A 32-bit process has other numbers; you can tell one by its small `pc` and `sp`. */
	int32_t number;
	uint64_t pc, sp;
	uint64_t arguments[6];
};

struct lanetop_perf_record {
	uint32_t size;
	uint32_t type;
	int64_t time_ns;
	int64_t until_ns;
	uint64_t weight; /* how many events or nanoseconds the sample stands for */
	uint32_t task;   /* 0 for a thread outside the target */
	int32_t tid;     /* 0 for the idle task, and for a thread outside our PID namespace */
	uint32_t cpu;
	uint32_t stack;
	const void *raw; /* a tracepoint's fields, which are not aligned; see `field` */
	uint32_t raw_bytes;
	int32_t pid; /* the process of `tid`, or 0 if that is not known */
	/* Set if it was asked for and the thread has user registers. */
	const struct lanetop_call *call;
};

/* Each stream has its own ring buffers, so a flood in one stream loses no records of another. */
#define LANETOP_STREAM_EVENTS 0
#define LANETOP_STREAM_SAMPLES 1
#define LANETOP_STREAM_SPARE 2 /* for optional records; dropped ones are not shown as lost */

#define LANETOP_STACK_NONE 0
#define LANETOP_STACK_LEAF 1  /* only the sampled instruction */
#define LANETOP_STACK_FP 2    /* the kernel follows frame pointers */
#define LANETOP_STACK_DWARF 3 /* the host unwinds a copy of the stack */

#define LANETOP_PERF_WANT_RAW 1U          /* a tracepoint's fields */
#define LANETOP_PERF_WANT_SWITCHES 2U     /* SWITCH_IN, SWITCH_OUT and PREEMPTED records */
#define LANETOP_PERF_WANT_ALL_TASKS 4U    /* all tasks on the machine; no stacks are taken */
#define LANETOP_PERF_WANT_CALL 8U         /* a sample's `call` */
#define LANETOP_PERF_NO_INTERRUPTS 16U    /* a tracepoint may omit its events in interrupts */
#define LANETOP_PERF_NO_KERNEL_FRAMES 32U /* leave the kernel's frames out of stacks */
/*
 * The host may change the rate by up to 4%, so that the samples do not fall in step with the
 * program. A sample's `weight` is the period that is really used.
 */
#define LANETOP_PERF_VARY_PERIOD 64U
/*
 * Since level 2. While Python or JavaScript runs, each sample costs the program several times as
 * much. This flag lets the host lower the rate of a clock to a third for that time, and also lower
 * it to keep to the user's budget for overhead.
 */
#define LANETOP_PERF_MAY_LOWER_RATE 128U
/* Since level 2. To keep to that budget, the host may close the event for stretches of time. */
#define LANETOP_PERF_MAY_SKIP 256U
/*
 * Since level 2. While the target switches very often, the host may open the event on whole CPUs,
 * where it costs less. The records are the same, but `count` stands still and returns -EAGAIN.
 */
#define LANETOP_PERF_MAY_MOVE 512U
/* Since level 2. The host may deliver the samples up to 500 ms late, in larger batches. */
#define LANETOP_PERF_MAY_WAIT 1024U
/*
 * Since level 2, for sched:sched_waking with LANETOP_PERF_WANT_ALL_TASKS. The host may leave out
 * the wake-ups of threads that are not the target's.
 */
#define LANETOP_PERF_MAY_FILTER 2048U

struct lanetop_perf_request {
	uint32_t size;
	uint32_t flags;
	/*
	 * A name from `lanetop list events`, or a tracepoint as "system:name". NULL asks for no
	 * samples. If plugins make the same request for a tracepoint, or for switches, they share
	 * one event in the kernel.
	 *
	 * The event "ftrace:print" gives what programs write to trace_marker. For that event the
	 * host borrows the kernel's trace buffer. It does the same for a tracepoint that perf
	 * refuses, unless the request asks for a stack or a call.
	 */
	const char *event;
	uint64_t frequency_hz; /* used if `period` is 0 */
	uint64_t period;
	uint32_t stream;
	uint32_t stack;
	uint32_t stack_bytes; /* how much of the stack DWARF copies; 0 lets the host choose */
	/* If not 0, the host pauses the event whenever it gives more samples than this. */
	uint32_t most_per_second;
	void (*callback)(void *user, const struct lanetop_perf_record *record);
	void *user;
};

#define LANETOP_PERF_IS_CLOCK 1U      /* weights are nanoseconds */
#define LANETOP_PERF_KERNEL_DENIED 2U /* only user mode is permitted */
/* `count` cannot give the target's count, for example on a whole machine. */
#define LANETOP_PERF_NO_COUNT 4U
/* The event could not be opened, but could be without the modifier p. */
#define LANETOP_PERF_NOT_PRECISE 8U

struct lanetop_perf_result {
	uint32_t size;
	uint32_t event; /* the id to pass to the other functions */
	uint32_t flags;
	uint32_t reserved;
	/*
	 * Says why `open` failed or what was denied, and the remedy. Valid until the next `open`.
	 */
	const char *message;
};

struct lanetop_perf_field {
	uint32_t size;
	uint32_t offset;
	uint32_t bytes;
};

struct lanetop_perf {
	uint32_t size;
	uint32_t reserved;
	/*
	 * Returns -EDOM if no event has this name, -ENOENT if this machine lacks the event, and
	 * -EACCES if the event is not permitted.
	 */
	int32_t (*open)(const struct lanetop_host *host, const struct lanetop_perf_request *request,
			struct lanetop_perf_result *result);
	void (*close)(const struct lanetop_host *host, uint32_t event);
	/* Finds where a tracepoint's field lies in `raw`, which can differ between kernels. */
	int32_t (*field)(const struct lanetop_host *host, uint32_t event, const char *name,
			 struct lanetop_perf_field *field);
	/*
	 * Reads the event's count so far, over the whole target. This costs one system call for
	 * each attached thread on each CPU.
	 */
	int32_t (*count)(const struct lanetop_host *host, uint32_t event, uint64_t *count);
	/* Since level 2. Changes the event's most_per_second. Neither value may be 0. */
	int32_t (*set_rate)(const struct lanetop_host *host, uint32_t event,
			    uint32_t most_per_second);
	/* Since level 2. Writes the name of a system call, or "syscall_N" if it is not known. */
	void (*name_call)(const struct lanetop_host *host, int32_t number, uint32_t is_32_bit,
			  char *name, uint32_t name_bytes);
	/*
	 * Since level 2. Calls `visit` with the name of each event that a glob such as "sched:*"
	 * matches. If none does, it returns an error as `open` would, and has called `explain`.
	 */
	int32_t (*match)(const struct lanetop_host *host, const char *pattern,
			 void (*visit)(void *user, const char *name), void *user);
};

#ifdef __cplusplus
}
#endif

#endif
