/* The view metrics: the value of each formula over the counted events. */
#ifndef VIEWS_COUNTERS_METRICS_H
#define VIEWS_COUNTERS_METRICS_H

#include "views/counters/counts.h"

struct metric_row {
	struct place_cells place;
	const char *metric, *unit, *formula;
	double value;
	bool is_scaled;
};

#endif
