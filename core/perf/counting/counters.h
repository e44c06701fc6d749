/*
 * The counters of a list of events on one thread, or on one whole CPU. If there are more events
 * than hardware counters, the kernel lets them take turns, and their counts are scaled up here.
 * [collector]
 */
#pragma once

#include <lanetop/counts.h>

#include "perf/events/context.h"
#include "perf/events/probe.h"

#define MOST_COUNTED 64

struct counted_event {
	char name[128];
	struct event_config config;
	bool in_group;   /* it counts together with the event before it */
	bool is_partial; /* some kinds of core lack it, so time without a counter is not a loss */
	bool is_alive;   /* it has counted something, or a count of 0 can be believed */
};

/* What one plugin wants to count, and how. */
struct count_plan {
	VEC(struct counted_event) events;
	uint32_t flags; /* LANETOP_COUNT_PER_THREAD and LANETOP_COUNT_PER_CPU */
	bool starts_at_exec;
	int cgroup_fd; /* -1 unless whole CPUs are counted for a cgroup */
};

/* What one counter has added since it was last read. */
struct count_increase {
	int32_t tid;  /* -1 for a whole CPU */
	int cpu;      /* -1 for any CPU */
	size_t event; /* the index in the plan */
	double count; /* scaled */
	double missed_ns;
	double enabled_ns; /* only one event reports this time, on behalf of all */
};

struct counters;

/* Returns the attributes that all counted events share. */
struct perf_event_attr attr_for_counting(void);
/* Opens an event that counts the CPU time of a thread, disabled. Returns its descriptor. */
int counters_open_clock(int32_t tid, bool inherit, bool enable_on_exec);

/*
 * One of `tid` and `cpu` is -1. After a failure *out may still be set, and has the counters that
 * did open.
 */
int counters_open(const struct perf_context *context, const struct count_plan *plan, int32_t tid,
		  int cpu, struct counters **out);
void counters_close(struct counters *counters);
void counters_enable(const struct counters *counters, bool enable);
/* Calls `add` once for each counter. Takes a system call for each. */
void counters_read(struct counters *counters,
		   void (*add)(void *user, const struct count_increase *increase), void *user);
