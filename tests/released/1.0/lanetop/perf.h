/*
 * The "perf" extension: opens a perf event on every thread of the target, and calls back with
 * decoded records. Records of all events, and task events, come in one time order, about 100 ms
 * after the fact. The host pauses the events, and counts and shows what the kernel loses.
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
#define LANETOP_PERF_PREEMPTED 4 /* switched out while still runnable */
#define LANETOP_PERF_BLIND 5     /* records may be missing from now to until_ns */
#define LANETOP_PERF_CAUGHT_UP 6 /* everything before time_ns has been delivered */

#define LANETOP_CALL_NONE (-1)    /* it entered the kernel by a fault or an interrupt */
#define LANETOP_CALL_UNKNOWN (-2) /* the number is gone from the registers, and not in the code */

/* The system call that a thread is in. */
struct lanetop_call {
	uint32_t size;
	int32_t number; /* a 32-bit process, whose `pc` and `sp` are that small, has its own */
	uint64_t pc, sp;
	uint64_t arguments[6];
};

struct lanetop_perf_record {
	uint32_t size;
	uint32_t type;
	int64_t time_ns;
	int64_t until_ns;
	uint64_t weight; /* how many events, or nanoseconds, a sample stands for */
	uint32_t task;   /* 0 for a thread outside the target */
	int32_t tid;     /* 0 for the idle task, or outside our PID namespace */
	uint32_t cpu;
	uint32_t stack;
	const void *raw; /* a tracepoint's fields, not aligned: see `field` */
	uint32_t raw_bytes;
	uint32_t reserved;
	const struct lanetop_call *call; /* if it was asked for, and the thread has registers */
};

/* Each stream has its own rings, so that a flood of one costs the other nothing. */
#define LANETOP_STREAM_EVENTS 0
#define LANETOP_STREAM_SAMPLES 1
#define LANETOP_STREAM_SPARE 2 /* for what the plugin can do without: a drop is no loss */

#define LANETOP_STACK_NONE 0
#define LANETOP_STACK_LEAF 1  /* only the sampled instruction */
#define LANETOP_STACK_FP 2    /* the kernel follows frame pointers */
#define LANETOP_STACK_DWARF 3 /* the host unwinds a copy of the stack */

#define LANETOP_PERF_WANT_RAW 1U          /* a tracepoint's fields */
#define LANETOP_PERF_WANT_SWITCHES 2U     /* SWITCH_IN, SWITCH_OUT and PREEMPTED records */
#define LANETOP_PERF_WANT_ALL_TASKS 4U    /* whatever runs on the machine; takes no stack */
#define LANETOP_PERF_WANT_CALL 8U         /* a sample's `call` */
#define LANETOP_PERF_NO_INTERRUPTS 16U    /* a tracepoint may leave out what interrupts do */
#define LANETOP_PERF_NO_KERNEL_FRAMES 32U /* in its stacks */

struct lanetop_perf_request {
	uint32_t size;
	uint32_t flags;
	/*
	 * A name from `lanetop list events`, or a tracepoint as "system:name". NULL: no samples.
	 * Plugins that ask alike for a tracepoint, or for switches, share one event in the kernel.
	 * "ftrace:print" has what is written to trace_marker. It borrows the kernel's trace buffer,
	 * as does a tracepoint that perf refuses, if no stack or call is asked for.
	 */
	const char *event;
	uint64_t frequency_hz; /* used if `period` is 0 */
	uint64_t period;
	uint32_t stream;
	uint32_t stack;
	uint32_t stack_bytes;     /* how much DWARF copies; 0 leaves it to the host */
	uint32_t most_per_second; /* if not 0, the event rests whenever it has given more */
	void (*callback)(void *user, const struct lanetop_perf_record *record);
	void *user;
};

#define LANETOP_PERF_IS_CLOCK 1U      /* weights are nanoseconds */
#define LANETOP_PERF_KERNEL_DENIED 2U /* only user mode is permitted */
#define LANETOP_PERF_NO_COUNT 4U      /* `count` is not the target's, as on a whole machine */

struct lanetop_perf_result {
	uint32_t size;
	uint32_t event; /* the id for the other functions */
	uint32_t flags;
	uint32_t reserved;
	/* Why `open` failed, or what it was denied, with the remedy. Valid until the next open. */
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
	 * -EDOM: no event has this name. -ENOENT: this machine lacks it. -EACCES: not permitted.
	 */
	int32_t (*open)(const struct lanetop_host *host, const struct lanetop_perf_request *request,
			struct lanetop_perf_result *result);
	void (*close)(const struct lanetop_host *host, uint32_t event);
	/* Where a tracepoint keeps a field in this kernel. */
	int32_t (*field)(const struct lanetop_host *host, uint32_t event, const char *name,
			 struct lanetop_perf_field *field);
	/* The count so far over the whole target. A system call per attached thread and CPU. */
	int32_t (*count)(const struct lanetop_host *host, uint32_t event, uint64_t *count);
};

#ifdef __cplusplus
}
#endif

#endif
