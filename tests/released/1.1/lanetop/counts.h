/*
 * The "counts" extension. It counts perf events over the target, and takes no samples. A plugin
 * adds its events, starts them, and reads them. The host opens each event on every PMU that has it,
 * adds up the counts, scales the events that had to share a hardware counter, and pauses the events
 * when the user pauses.
 */
#ifndef LANETOP_COUNTS_H
#define LANETOP_COUNTS_H

#include <lanetop/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LANETOP_EXTENSION_COUNTS "counts"

/* The roles of running totals for the stat view. Each can belong to a thread, a CPU, or both. */
#define LANETOP_ROLE_COUNT "count"                 /* the track is named after its event */
#define LANETOP_ROLE_COUNT_ENABLED "count.enabled" /* how long the events were meant to count */
#define LANETOP_ROLE_COUNT_MISSED "count.missed"   /* how much of that time this event missed */
#define LANETOP_ROLE_COUNT_ABSENT "count.absent"   /* no records: the machine lacks the event */
#define LANETOP_ROLE_COUNT_DENIED "count.denied"   /* no records: the event is not permitted */
/* The start of the role of a level that is computed from counts. The formula follows it. */
#define LANETOP_ROLE_FORMULA "= "
#define LANETOP_ROLE_TOP_DOWN "top-down" /* a group of formulas whose shares add up to a whole */

#define LANETOP_COUNT_IN_GROUP 1U /* count together with the event that was added just before */
#define LANETOP_COUNT_TRY 2U      /* only check whether the event could be added */

struct lanetop_counted {
	uint32_t size;
	uint32_t flags; /* LANETOP_PERF_IS_CLOCK and LANETOP_PERF_KERNEL_DENIED */
	/* Both are valid until the next call. The message says what failed or what was denied. */
	const char *unit, *message;
};

#define LANETOP_COUNT_PER_THREAD 1U
#define LANETOP_COUNT_PER_CPU 2U

/* This struct comes in arrays, so it has no size member and will never grow. */
struct lanetop_count {
	double total; /* already scaled; NaN until a hardware event has counted something */
	double added; /* how much the total has grown since from_ns */
	double missed_ns, added_missed_ns;
};

struct lanetop_reading {
	uint32_t size;
	uint32_t task; /* 0 means all threads */
	int32_t cpu;   /* -1 means all CPUs */
	uint32_t reserved;
	int64_t from_ns, to_ns;
	double enabled_ns, added_enabled_ns;
	const struct lanetop_count *counts; /* one for each event, in the order of adding */
};

struct lanetop_counts {
	uint32_t size;
	uint32_t reserved;
	/* Adds an event. It fails with the same errors as `open` in perf.h. */
	int32_t (*add)(const struct lanetop_host *host, const char *event, uint32_t flags,
		       struct lanetop_counted *result);
	/*
	 * Starts all the events that were added. Call it once, in the plugin's `open`. If it fails,
	 * it has already given the reason, so there is no need to call `explain`.
	 */
	int32_t (*start)(const struct lanetop_host *host, uint32_t flags);
	/*
	 * Calls back for each thread and CPU that the flags of `start` asked for, and then for the
	 * whole target. If `task` is not 0, it makes the final reading of that thread alone. Do
	 * that when the thread's END event arrives.
	 */
	void (*read)(const struct lanetop_host *host, uint32_t task, int64_t time_ns,
		     void (*callback)(void *user, const struct lanetop_reading *reading),
		     void *user);
	/*
	 * Evaluates a formula. Its words are separated by spaces, and each is one of + - * / ( ), a
	 * number, or a name, whose value comes from `value`. The result is NaN if the formula is
	 * malformed, divides by zero, or uses a name whose value is NaN.
	 */
	double (*evaluate)(const char *formula, double (*value)(void *user, const char *name),
			   void *user);
};

#ifdef __cplusplus
}
#endif

#endif
