/* The CPU and memory limits on the cgroups of the target's processes, in cgroup v1 or v2. */
#pragma once

#include "common/sysfs.h"

#define MOST_LIMITS 32

/* The cgroup folder that sets a process's tightest limit of one kind. */
struct limit {
	bool is_cpu;
	int64_t pass; /* the pass over the processes in which the limit was last found */
	char folder[PATH_MAX];
};

/* The limits that have been found so far. It starts as zero. */
struct cgroups {
	int64_t searched_ns, pass;
	size_t next_process; /* the index at which the current pass continues */
	size_t count;
	struct limit limits[MOST_LIMITS];
};

/* Adds the limits, and the use of what they limit, to the round. [the poller's thread] */
void cgroups_read(struct round *round, struct cgroups *cgroups);
