/* The view metrics: the value of each formula over the counted events. */
#pragma once

#include "views/counters/counts.h"

struct metric_row {
	struct place_cells place;
	const char *metric, *unit, *formula;
	double value;
	bool is_scaled;
};
