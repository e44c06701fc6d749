/* Works out how much CPU time the chosen threads used. [holds the read lock] */
#pragma once

#include "query/query.h"

struct usage {
	bool known, estimated;
	int64_t ns;
};

/*
 * The weight of a track's samples, or of its running slices, on the CPUs that the filter chooses.
 */
double usage_on_chosen_cpus(const struct query *query, const struct track *track);
/* One thread's running time on the chosen CPUs, from its states. */
struct usage usage_of_thread(const struct query *query, const struct task *thread);
/* The running time of all chosen threads, from their states. */
struct usage usage_by_states(const struct store *store, const struct query *query);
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
/* How much of all threads' running time a hypervisor took. */
struct usage usage_stolen(const struct store *store, const struct query *query);
/*
 * CPU time that the kernel charged to the target but to no known thread. Only for a query about all
 * threads.
 */
struct usage usage_unseen(const struct store *store, const struct query *query);
