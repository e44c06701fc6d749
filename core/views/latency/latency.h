/*
 * The view latency: the count and the percentiles of each probe or marker, or of other instances.
 */
#pragma once

#include "views/latency/distribution.h"
#include "views/views.h"

struct latency_row {
	struct instance_choice of; /* chooses this row's instances */
	const char *kind;
	struct time_cells times;
	bool is_estimated;
};
