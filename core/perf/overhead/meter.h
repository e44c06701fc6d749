/*
 * Estimates how much time collection takes from the target. It counts what the kernel does for our
 * events inside the target's threads, and prices that with costs measured on this machine. To this
 * it adds the part of lanetop's own CPU time that is likely to have kept a thread of the target
 * from a CPU. [collector]
 */
#pragma once

#include "perf/overhead/unit_costs.h"
#include "perf/sampling/events.h"

/* The totals of /proc/stat. */
struct machine_totals {
	double busy_ns, switches;
};

/* Set the first two members, and zero the rest. */
struct meter {
	const struct perf_context *context;
	struct events *events;
	struct unit_costs costs; /* the lowest that have been measured */
	int measurements;
	bool was_costly; /* at the last reading */
	int64_t read_ns, own_cpu_ns;
	struct machine_totals machine; /* zero if the last reading did not need them */
};

/* The time from one reading to the next. */
struct meter_reading {
	int64_t length_ns;
	/* These are shares of the target's CPU time, or of the length if that is more. */
	double lost, lost_by_kind[WORK_KINDS];
	double switches_per_second;
	double share_of_switches; /* the target's, among the whole machine's; 0 if not known */
};

/* Call when collection starts or resumes. */
void meter_start(struct meter *meter, int64_t now_ns);
struct meter_reading meter_read(struct meter *meter, int64_t now_ns);
