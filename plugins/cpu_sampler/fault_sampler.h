/*
 * Samples the stacks of page faults while the target's memory grows, so that a finding can say
 * which code fills that memory. At other times no event is open.
 */
#pragma once

#include <lanetop/perf.h>

#include "cpu_accounting.h"

/* Set `host`, and zero the rest. */
struct fault_sampler {
	const struct lanetop_host *host;
	uint32_t event; /* 0 while no event is open */
	bool is_refused;
	int64_t growths;               /* how often the memory has grown without a long break */
	struct memory_use first, last; /* at the first and the last of those times */
	int64_t first_ns, last_ns;
	struct map tracks; /* by task */
};

/* Opens or closes the event. `request` gives the method for stacks. */
void fault_sampler_adjust(struct fault_sampler *sampler, struct memory_use use, int64_t now_ns,
			  struct lanetop_perf_request request);
void fault_sampler_end_thread(struct fault_sampler *sampler, uint32_t task);
void fault_sampler_close(struct fault_sampler *sampler);
