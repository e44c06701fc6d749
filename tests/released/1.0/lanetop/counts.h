/*
 * The "counts" extension: counts perf events over the target, and takes no samples. A plugin adds
 * its events, starts them, and reads them. The host opens every PMU, adds their counts, scales
 * those that had to share a counter, and pauses them.
 */
#ifndef LANETOP_COUNTS_H
#define LANETOP_COUNTS_H

#include <lanetop/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LANETOP_EXTENSION_COUNTS "counts"

/* Running totals that the stat view reads; each may be of a thread, a CPU, or both. */
#define LANETOP_ROLE_COUNT "count"                 /* named after its event */
#define LANETOP_ROLE_COUNT_ENABLED "count.enabled" /* the time for which events should count */
#define LANETOP_ROLE_COUNT_MISSED "count.missed"   /* the part of it that this event did not */
#define LANETOP_ROLE_COUNT_ABSENT "count.absent"   /* without records: the machine lacks it */
#define LANETOP_ROLE_COUNT_DENIED "count.denied"   /* without records: it is not permitted */
/* A level that is worked out from counts. Its formula follows this in the role. */
#define LANETOP_ROLE_FORMULA "= "
#define LANETOP_ROLE_TOP_DOWN "top-down" /* a group of those, whose shares make a whole */

#define LANETOP_COUNT_IN_GROUP 1U /* it counts together with the event that was added before */
#define LANETOP_COUNT_TRY 2U      /* only says whether it could be added */

struct lanetop_counted {
	uint32_t size;
	uint32_t flags; /* LANETOP_PERF_IS_CLOCK and LANETOP_PERF_KERNEL_DENIED */
	/* These are valid until the next call. The message says what failed or was denied. */
	const char *unit, *message;
};

#define LANETOP_COUNT_PER_THREAD 1U
#define LANETOP_COUNT_PER_CPU 2U

/* It comes in arrays, so it has no size, and will not grow. */
struct lanetop_count {
	double total; /* scaled; NaN until a hardware event has counted something */
	double added; /* since from_ns */
	double missed_ns, added_missed_ns;
};

struct lanetop_reading {
	uint32_t size;
	uint32_t task; /* 0 for all threads */
	int32_t cpu;   /* -1 for all */
	uint32_t reserved;
	int64_t from_ns, to_ns;
	double enabled_ns, added_enabled_ns;
	const struct lanetop_count *counts; /* in the order in which they were added */
};

struct lanetop_counts {
	uint32_t size;
	uint32_t reserved;
	/* Fails as `open` in perf.h does. */
	int32_t (*add)(const struct lanetop_host *host, const char *event, uint32_t flags,
		       struct lanetop_counted *result);
	/* Call it once, in `open`. If it fails, it has given the reason as `explain` does. */
	int32_t (*start)(const struct lanetop_host *host, uint32_t flags);
	/*
	 * Calls back for each thread and CPU that was asked for, and then for the whole target.
	 * With a task, only for that thread, and for the last time: do that at its END.
	 */
	void (*read)(const struct lanetop_host *host, uint32_t task, int64_t time_ns,
		     void (*callback)(void *user, const struct lanetop_reading *reading),
		     void *user);
	/*
	 * Works out words that blanks separate: + - * / ( ), numbers, and names, which `value`
	 * gives. NaN if it is malformed, divides by zero, or has a name that is NaN.
	 */
	double (*evaluate)(const char *formula, double (*value)(void *user, const char *name),
			   void *user);
};

#ifdef __cplusplus
}
#endif

#endif
