/* The shader counters of Adreno 6xx and 7xx, by KGSL's ioctls. They cover the whole GPU. */
#ifndef GPU_COUNTERS_KGSL_COUNTERS_H
#define GPU_COUNTERS_KGSL_COUNTERS_H

#include "gpu.h"

#define MOST_COUNTABLES 16

struct counter_entry {
	uint32_t group, countable;
	uint64_t value;
};

struct shader_counters {
	char path[PATH_MAX];
	int fd; /* -1 until it is first needed */
	bool failed, has_values;
	int generation;
	uint32_t count;
	struct counter_entry entries[MOST_COUNTABLES];
};

void shader_counters_read(struct poller *poller, const struct device *device,
			  struct shader_counters *counters);
/* That also gives the counters back. */
void shader_counters_close(struct shader_counters *counters);

#endif
