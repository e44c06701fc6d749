/* How much CPU time the chosen threads used, by the best of the tracks that say so. */
#ifndef QUERY_USAGE_H
#define QUERY_USAGE_H

#include "query/query.h"

struct usage {
	bool known, estimated;
	int64_t ns;
};

/* From one thread's states, on the chosen CPUs. */
struct usage usage_of_thread(const struct query *query, const struct task *thread);
/* From the states of all chosen threads. */
struct usage usage_by_states(const struct store *store, const struct query *query);
/* From a running total of nanoseconds, such as the target's CPU time or our own. */
struct usage usage_by_total(const struct track *track, int64_t from_ns, int64_t to_ns);
/* The track of the target's CPU time, if it can answer this query; or NULL. */
const struct track *usage_total_track(const struct store *store, const struct query *query);
/* How much of all threads' running time a hypervisor took. */
struct usage usage_stolen(const struct store *store, const struct query *query);
/* CPU time that no thread is known for, if the query is about all threads. */
struct usage usage_unseen(const struct store *store, const struct query *query);
/* The first track with this role and no task, or NULL. */
const struct track *usage_find_track(const struct store *store, const char *role);

#endif
