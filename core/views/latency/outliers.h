/*
 * The view outliers: what was different about the slowest 1% of one name's instances. Each row is a
 * function that ran or a wait, with its mean time in a slow instance and in any other.
 */
#pragma once

#include "views/latency/spending.h"
#include "views/views.h"

struct outlier_row {
	struct stretch_cells stretch; /* Its time and its task are those of the slowest instance. */
	const char *name;
	int64_t extra_ns, slow_ns, usual_ns;
};
