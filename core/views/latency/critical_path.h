/*
 * The view critical_path has the steps of the path in time order, and critical_parts adds them up
 * by thread. path_search.h says what the path is.
 */
#pragma once

#include "views/latency/spending.h"
#include "views/views.h"

struct path_step_row {
	struct stretch_cells stretch;
	const char *command, *state;
};

struct path_part_row {
	struct stretch_cells stretch; /* the longest time for which the path stayed in the thread */
	const char *command;
	int64_t path_ns, running_ns, runnable_ns, waiting_ns;
	double share_pct;
	const char *short_command;
	/* All the times for which the path was in the thread. They have no column. */
	struct time_spans spans;
};
