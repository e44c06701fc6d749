/*
 * A metric is a formula over event counts, such as instructions per cycle. Each has its own track.
 */
#pragma once

#include <lanetop/counts.h>

#include "common/event_list.h"
#include "common/host.h"

#define MOST_EVENTS 64
#define MOST_METRICS 48
#define FORMULA_BYTES 768

struct event {
	char name[EVENT_NAME_BYTES];
	char unit[16];
	uint32_t track; /* the count over the whole target */
};

struct metric {
	char name[64];
	char role[FORMULA_BYTES]; /* contains the formula, with the events named as the user did */
	uint32_t track;
};

/* The events that are being counted, and the metrics that can be worked out from them. */
struct metrics {
	const struct lanetop_host *host;
	const struct lanetop_counts *counts;
	struct event events[MOST_EVENTS];
	struct metric list[MOST_METRICS];
	size_t event_count, count;
};

/* Whether a name in a formula refers to this event, ignoring the event's modes such as ":u". */
bool event_goes_by(const struct event *event, const char *name);
/* Adds a metric. Returns false if an event of the formula is not counted, or the name is taken. */
bool metrics_add(struct metrics *metrics, uint32_t parent, const char *name, const char *unit,
		 const char *formula);
/*
 * Adds the metrics of the option "formulas". If one is malformed, explains that and returns -EDOM.
 */
int metrics_add_from_option(struct metrics *metrics, uint32_t parent);
/* Emits the value of every metric for the period of one reading. */
void metrics_emit(const struct metrics *metrics, const struct lanetop_reading *reading);
