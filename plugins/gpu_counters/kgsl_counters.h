/* Reads the shader counters of Adreno 6xx and 7xx with KGSL's ioctls. They cover the whole GPU. */
#pragma once

#include "device.h"

#define MOST_COUNTABLES 16

struct counter_entry {
	uint32_t group, countable;
	uint64_t value;
};

struct shader_counters {
	char path[PATH_MAX];
	int fd; /* -1 until it is first needed; closing it releases the reserved counters */
	bool failed, has_values;
	int generation;
	uint32_t count;
	struct counter_entry entries[MOST_COUNTABLES];
};

void shader_counters_read(struct round *round, const struct device *device,
			  struct shader_counters *counters);
