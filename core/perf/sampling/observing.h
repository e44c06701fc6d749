/* Runs the observers for as long as some managed runtime needs them. [collector] */
#pragma once

#include "perf/events/context.h"
#include "perf/sampling/observers.h"

/* Set the first two members, and zero the rest. */
struct observing {
	const struct perf_context *context;
	struct drain *drain;
	struct observers *observers; /* NULL while they are not running */
	unsigned stops;              /* how often they have been stopped */
	struct map
		sampled; /* by CPU: the thread and the registers of its last sample in user mode */
};

/* Starts or stops the observers, and returns which stacks are to wake them. */
enum prompt_need observing_update(struct observing *observing);
/*
 * Takes each sample that wakes an observer. The observer then takes the CPU, and that switch has a
 * stack like any other. Returns whether this is such a switch, which shows no wait.
 */
bool observing_is_own_switch(struct observing *observing, const struct sample *sample,
			     const struct record_origin *origin, bool is_switch);
void observing_free(struct observing *observing);
