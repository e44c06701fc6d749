/* The view events: the hotspots of all sampled events, side by side. */
#pragma once

#include "views/cpu/code_key.h"

/*
 * Each event has two columns, which are named after it: its weight and its share. If nothing was
 * sampled, the table has the columns of hotspots, and no rows.
 */
struct events_row {
	struct code_key code;
	struct event_cells {
		int64_t weight, samples; /* unknown if the event has no samples at all */
		double share_pct;
	} events[MOST_SAMPLED];
	double ipc;
};
