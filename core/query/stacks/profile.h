/* The samples of a range, added up by thread and stack. Every view of stacks starts here. */
#ifndef QUERY_STACKS_PROFILE_H
#define QUERY_STACKS_PROFILE_H

#include "query/query.h"

#define UNSAMPLED_STACK UINT32_MAX /* stands for CPU time that no sample covers */

struct weighed_stack {
	const struct task *thread; /* NULL if it is not known, or not asked for */
	uint32_t stack;
	int64_t samples;
	double weight;
	const char *comm; /* the thread's name, as it was before an exec that followed */
	const char *wait; /* the kind, if this is time off the CPU */
};

struct profile {
	const char *event; /* NULL if nothing was sampled */
	const char *clock; /* the sampled event in it, if that is a clock */
	bool estimated;
	bool lacks_unsampled; /* it cannot be worked out for this filter */
	bool is_clock;        /* weights are nanoseconds */
	VEC(struct weighed_stack) stacks;
	int64_t samples, truncated;
	double weight; /* of the samples alone */
};

/* NULL stands for any event. */
bool track_samples_event(const struct track *track, const char *event);
/* A track of the event that the query means, or NULL. */
const struct track *profile_event(const struct store *store, const struct query *query);
/* Applies the filters on tasks and CPUs; those on code are left to the caller. */
int profile_gather(const struct store *store, const struct query *query, bool by_thread,
		   struct profile *profile);
int profile_add_unsampled(const struct store *store, const struct query *query, bool by_thread,
			  struct profile *profile);
/* Notes why it is empty, or what it lacks. */
void profile_add_notes(const struct store *store, const struct query *query,
		       const struct profile *profile, struct table *table);
void profile_free(struct profile *profile);

#endif
