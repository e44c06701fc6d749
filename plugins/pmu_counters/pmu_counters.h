/* What the plugin's files share. */
#ifndef PMU_COUNTERS_PMU_COUNTERS_H
#define PMU_COUNTERS_PMU_COUNTERS_H

#include <lanetop/counts.h>
#include <stddef.h>

#include "common/event_list.h"

#define MOST_EVENTS 64
#define MOST_METRICS 48
#define FORMULA_BYTES 768

struct event {
	char name[EVENT_NAME_BYTES];
	char unit[16];
	uint32_t track; /* over the whole target */
};

struct metric {
	char name[64];
	char role[FORMULA_BYTES]; /* its formula names the events as they were written */
	uint32_t track;
};

struct pmu_counters {
	const struct lanetop_host *host;
	const struct lanetop_counts *counts;
	struct event events[MOST_EVENTS];
	struct metric metrics[MOST_METRICS];
	/* In the order in which they were named, counted or not. */
	struct named {
		char name[EVENT_NAME_BYTES];
		const char *role;
	} named[MOST_EVENTS];
	size_t event_count, metric_count, named_count;
	uint32_t group, counts_group;
};

/* metrics.c */
/* Whether a formula's name means the event, in whatever modes that is counted. */
bool event_goes_by(const struct event *event, const char *name);
/* Declares a lane, if the formula's events are counted and no other has the name. */
bool metrics_add(struct pmu_counters *plugin, uint32_t parent, const char *name, const char *unit,
		 const char *formula);
/* Those of the option `formulas`. -EDOM, with the reason, if one is wrong. */
int metrics_add_users(struct pmu_counters *plugin);
void metrics_emit(const struct pmu_counters *plugin, const struct lanetop_reading *reading);

#endif
