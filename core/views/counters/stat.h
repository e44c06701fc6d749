/* The view stat: the count of each event, with its rate and a ratio that is worked out from it. */
#pragma once

#include "views/counters/counts.h"

struct stat_row {
	struct place_cells place;
	const char *event, *unit, *ratio_name, *status, *comment;
	double count, enabled_pct, per_second, ratio;
	bool is_count_scaled, is_ratio_scaled;
};
