/* For probe.c: turns rounds of readings into records. [inside a call from the host] */
#ifndef COMMON_COUNTER_SERIES_H
#define COMMON_COUNTER_SERIES_H

#include "common/poller.h"
#include "common/table.h"

struct reading {
	struct gauge gauge;
	double value;
	char name[GAUGE_TEXT_BYTES], group[GAUGE_TEXT_BYTES];
};

struct round {
	struct round *next;
	int64_t time_ns;
	char note[512];
	size_t count, capacity;
	struct reading *readings;
};

/* Zero it, then set the first two. */
struct counter_series {
	const struct lanetop_host *host;
	char pace[16]; /* is appended to each name */
	struct table series;
	uint64_t rounds;
	int64_t before_ns; /* of the last round, if that had readings */
};

/* A series that the round lacks gets a gap, so an empty round ends them all. */
void counter_series_emit(struct counter_series *counters, const struct round *round);

#endif
