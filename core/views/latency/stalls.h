/* The view stalls: each time that an event loop stayed away from its poll, the longest first. */
#pragma once

#include "views/latency/spending.h"
#include "views/views.h"

struct stall_row {
	struct stretch_cells stretch;
	int64_t usual_ns; /* the loop's median time between two polls */
	size_t polls;     /* how many polls were seen, in and around the range; it has no column */
};
