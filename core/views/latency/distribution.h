/* The lengths of many instances, and the figures that describe them. */
#pragma once

#include "views/latency/instances.h"

/* A zeroed one is empty. */
struct distribution {
	VEC(int64_t) lengths_ns;
	int64_t total_ns;
	struct instance longest;
};

/* The columns of a distribution. A row calls this member `times`. */
struct time_cells {
	int64_t calls, total_ns, p50_ns, p90_ns, p99_ns, max_ns;
};

#define TIME_CELL_COLUMN(member) NAMED_COLUMN(#member, times.member, DURATION)
#define TIME_CELL_COLUMNS                                                               \
	TIME_CELL_COLUMN(total_ns), TIME_CELL_COLUMN(p50_ns), TIME_CELL_COLUMN(p90_ns), \
		TIME_CELL_COLUMN(p99_ns), TIME_CELL_COLUMN(max_ns)
#define AT_TIME_CELLS                                                                              \
	AT(times.calls), AT(times.total_ns), AT(times.p50_ns), AT(times.p90_ns), AT(times.p99_ns), \
		AT(times.max_ns)

/* Returns false if memory ran out. */
bool distribution_add(struct distribution *distribution, const struct instance *instance);
/* Works out the figures, and frees the lengths. */
struct time_cells distribution_finish(struct distribution *distribution);
