/* What the files behind counting.h share. */
#ifndef PERF_COUNTING_COUNTER_SET_H
#define PERF_COUNTING_COUNTER_SET_H

#include "perf/counting/counting.h"
#include "perf/sampling/source.h"

#define MOST_COUNTED 64

struct counted {
	char name[128];
	struct event_code code;
	struct perf_event_attr attr;
	bool in_group;   /* with the one before */
	bool is_partial; /* some kinds of core lack it, so time without it is no loss */
	bool is_alive;   /* it has counted something, or its 0 can be believed */
};

/* One descriptor, and what it said last. */
struct counter {
	int fd;
	size_t event;
	int cpu; /* or -1 */
	bool leads;
	double scale;
	struct counter_values {
		uint64_t count, enabled_ns, running_ns;
	} last, added;
};

/* A thread, with all that inherits from it; or with tid -1 a CPU. */
struct subject {
	int32_t tid;
	int cpu;
	VEC(struct counter) counters;
	/* For counters on each CPU: the kernel leaves the end of a child out of their enabled
	 * times. */
	int clock_fd;
	struct arrears {
		double missed_ns; /* without a counter, since the start */
		double waited_ns; /* enabled, since the event last had one */
	} arrears[MOST_COUNTED];
};

/* What a plugin gets a reading of. */
struct place {
	int32_t tid; /* or 0 */
	int cpu;     /* or -1 */
	struct lanetop_reading reading;
	struct lanetop_count counts[];
};

struct counter_set {
	const void *owner;
	VEC(struct counted) events;
	uint32_t flags;
	bool is_started, starts_at_exec, is_on_cpus, looks_again;
	int cgroup_fd;
	struct map subjects; /* by tid and CPU, as are the places */
	struct map places;
	struct subject reference; /* of the time that counting by thread should cover */
	double reference_ns;
	int64_t opened_ns, follow_ns, follow_cost_ns, newest_id;
};

struct counter_set *counter_set_of(const struct perf *perf, const void *owner);
void subject_free(struct subject *subject);
/* counter_read.c */
void subject_read(struct counter_set *set, struct subject *subject);

#endif
