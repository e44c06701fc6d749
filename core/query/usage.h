/* Works out how much CPU time the chosen threads used. [holds the read lock] */
#pragma once

#include "query/query.h"

struct usage {
	bool known, estimated;
	int64_t ns;
};

/*
 * The CPU time as the kernel accounts for it, which is what getrusage reports. If thread states are
 * known, `all` is the threads' running time, plus `unseen`, less `stolen`.
 */
struct cpu_time {
	struct usage all;
	int64_t switching_ns; /* the part of the running time that is outside the running slices */
	/* These two are known only for a query about all threads. */
	struct usage unseen; /* The kernel charged it to the target, but to no known thread. */
	struct usage stolen; /* A hypervisor took it while the threads were running. */
};

/* Takes the best source there is: thread states, the kernel's total, or a clock's samples. */
struct cpu_time cpu_time_measure(const struct store *store, const struct query *query);

/* One thread's running time on the chosen CPUs, from its states. */
struct usage usage_of_thread(const struct query *query, const struct task *thread);
/* The time that one thread's samples of a clock stand for, on the chosen CPUs. */
double usage_sampled_ns(const struct query *query, const struct task *thread, const char *clock);
/*
 * The growth of a running total of nanoseconds, such as the target's CPU time. The track may be
 * NULL.
 */
struct usage usage_by_total(const struct query *query, const struct track *track);
/*
 * The track of the target's total CPU time. NULL if there is none, or if the query chooses threads
 * or CPUs.
 */
const struct track *usage_total_track(const struct store *store, const struct query *query);
/* A copy of the query, cut to the first and the last reading of a running total in its range. */
struct query usage_between_readings(const struct query *query, const struct track *total);

/* Estimates by how many percent collection made the target slower. Returns NaN if it is unknown. */
double usage_slowdown_pct(const struct store *store, const struct query *query);
