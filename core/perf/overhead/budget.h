/* Decides how to collect, from what collection has cost. These functions only compute. */
#pragma once

#include "perf/overhead/meter.h"

/* Set `limit`, and zero the rest. */
struct budget {
	double limit; /* the share of its time that the target may lose; 0 means no limit */
	/* Smoothed shares of lost time. `skippable` is what it would be if nothing were skipped. */
	double skippable, samples, fixed;
};

struct budget_choice {
	double duty; /* the share of the time for which every event is to be collected */
	uint32_t period_factor;
};

/* `duty` and `period_factor` are those that held during the reading. */
struct budget_choice budget_choose(struct budget *budget, const struct meter_reading *reading,
				   double duty, uint32_t period_factor);
