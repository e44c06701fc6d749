/* Follows the pauses of the JVM's garbage collectors, through the counters that jstat reads. */
#pragma once

#include "runtimes/hotspot/layout.h"

#define MOST_COLLECTORS 4

struct collector {
	char name[64];
	/* The addresses of its counters. The times count from the start of the JVM. */
	uint64_t count_at, total_at, start_at, end_at;
	int64_t count, total_ns; /* as they were last read */
};

struct vm_pauses {
	struct collector collectors[MOST_COLLECTORS];
	uint64_t born_at; /* the address of the JVM's start, in milliseconds of the wall clock */
	int64_t born_ns;  /* the same on the monotonic clock, or 0 until it is known */
	int64_t polled_ns;
};

/* Returns false if the JVM keeps no counters of pauses. */
bool vm_pauses_open(struct remote *remote, const struct vm_layout *layout,
		    struct vm_pauses *pauses);
/* Adds the pauses that have ended since the last call to those of the runtime. */
void vm_pauses_poll(struct runtime *runtime, const struct vm_layout *layout,
		    struct vm_pauses *pauses);
