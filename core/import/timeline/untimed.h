/* Adds the samples of a profile that has no times, but only a count and a weight for each stack. */
#pragma once

#include "import/timeline/timeline.h"

/* Set `timeline`, and zero the rest. */
struct untimed {
	struct timeline *timeline;
	VEC(struct untimed_stack) stacks;
	double rows;
};

/* A count of 0 adds the weight, but no sample. */
void untimed_add(struct untimed *untimed, uint32_t lane, uint32_t stack, double count,
		 double weight);
/* Hands the samples to the timeline, and frees the memory. */
void untimed_finish(struct untimed *untimed);
