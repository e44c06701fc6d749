/* The view markers: the time in each of a program's own markers. Slices are cut to the range. */
#pragma once

#include "views/views.h"

struct marker_row {
	const char *name, *kind;
	bool is_instant; /* An instant has no durations. */
	int64_t count, total_ns, self_ns, max_ns;
};
