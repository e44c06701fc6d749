/* The clock events run on while a hypervisor has taken the CPU. A note says if that matters. */
#pragma once

#include "base/procfs.h"
#include "common/host.h"

struct stolen_time {
	bool needs_note; /* a clock is counted, and there is no note yet */
	struct machine_time at_start;
};

/* Takes the commands that the plugin receives. */
void stolen_time_control(struct stolen_time *stolen, const struct lanetop_host *host,
			 uint32_t command);
