/* Measures each draw of a snapshot: its time, its invocations, and the driver's own counters. */
#pragma once

#include "capture.h"

#define MOST_COUNTERS 32

/* The pools that a device or a queue does not offer are NULL. */
struct queries {
	VkQueryPool times, statistics, counters;
	uint32_t used, capacity, valid_bits;
	uint32_t counter_count;
	VkPerformanceCounterKHR counter_kinds[MOST_COUNTERS];
	const char *counter_names[MOST_COUNTERS];
};

/* One draw's queries. A zeroed one measured nothing. */
struct measurement {
	const struct queries *queries;
	uint32_t index;
	bool has_statistics;
};

/* Call this before any other buffer of the batch has begun. `setup` must be submitted first. */
struct queries *queries_new(struct capture *capture, struct batch *batch, size_t draws,
			    VkCommandBuffer *setup);
/* Call these two outside a pass. Statistics are left out while the program has a query active. */
struct measurement queries_start(const struct recorder *recorder, struct queries *queries,
				 bool has_statistics);
void queries_stop(const struct recorder *recorder, struct measurement measurement);
/* Call this in a job. It adds fields to the draw's line, and returns its time, or 0. */
uint64_t queries_write(struct capture *capture, struct measurement measurement, size_t draw,
		       struct buffer *line);
