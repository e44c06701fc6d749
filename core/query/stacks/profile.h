/*
 * Adds up the samples of a range by thread and stack. Every view of stacks starts here.
 * [holds the read lock]
 */
#pragma once

#include "query/query.h"
#include "query/table.h"

#define UNSAMPLED_STACK UINT32_MAX /* stands for CPU time that no sample covers */
#define MOST_SAMPLED 8             /* events */

struct weighed_stack {
	const struct task *thread; /* NULL if it is not known, or was not asked for */
	uint32_t stack;
	int64_t samples;
	double weight;
	const char *comm;      /* the name that the thread had at the time */
	const char *wait;      /* the kind of wait, if this is time off the CPU */
	const char *wait_name; /* optional: names the frame in which the wait ends */
};

/* The CPU time that no sample covers, and its parts by their causes. unsampled.h fills this in. */
struct unsampled {
	double ns;
	double short_ns; /* in threads that ran for only a few sampling periods */
	size_t short_threads;
	double switching_ns, unseen_ns; /* see struct cpu_time */
	double lost_ns;
	double kernel_ns;  /* the rest, if the kernel's code was not sampled */
	double skipped_ns; /* the rest, if it was */
};

struct profile {
	const char *event; /* NULL if nothing was sampled */
	const char *clock; /* the name of the sampled event, if that is a clock; otherwise NULL */
	bool estimated;
	bool lacks_unsampled; /* The unsampled time cannot be worked out for this filter. */
	bool is_clock;        /* The weights are nanoseconds. */
	GROUPS(struct weighed_stack) stacks;
	int64_t samples, truncated;
	double weight; /* without the unsampled time */
	struct unsampled unsampled;
};

/* Fills in the names of up to MOST_SAMPLED events, and returns how many there are. */
size_t sampled_events(const struct store *store, const char **events);
/* The same, followed by EVENT_OFF_CPU if waits were collected. `events` needs room for one more. */
size_t events_with_stacks(const struct store *store, const char **events);
/* A track of the event that the query means, or NULL. */
const struct track *profile_event(const struct store *store, const struct query *query);

/*
 * Fills a zeroed profile. It applies the filters on tasks and CPUs, but not the filters on code.
 * Returns false if memory ran out.
 */
bool profile_gather(const struct store *store, const struct query *query, bool by_thread,
		    struct profile *profile);
/* Adds notes that say why the profile is empty, or what it lacks. */
void profile_add_notes(const struct store *store, const struct query *query,
		       const struct profile *profile, struct table *table);
void profile_free(struct profile *profile);
