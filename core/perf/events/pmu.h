/* The PMUs that the kernel lists in sysfs, and their events. [one thread at a time] */
#ifndef PERF_EVENTS_PMU_H
#define PERF_EVENTS_PMU_H

#include "base/cpus.h"
#include "base/error.h"
#include "base/vec.h"

struct pmu {
	char name[64];
	uint32_t type;
	bool is_core;   /* of one kind of CPU */
	bool is_shared; /* it counts for a whole package, on one of its CPUs */
	cpu_set_t cpus;
};
typedef VEC(struct pmu) pmu_list;

/* An event as one PMU knows it. */
struct encoding {
	const struct pmu *pmu; /* NULL for the kernel's own events */
	uint32_t type;
	uint64_t config[3];
	double scale;
	char unit[16];
};

/* Read once. Those of the cores come first. */
const pmu_list *pmus(void);
size_t pmus_of_cores(void);

/* The terms are an event's name, fields such as "event=0x3c,edge", or both. -ENOENT if unknown. */
int pmu_encode(const struct pmu *pmu, const char *terms, struct encoding *encoding,
	       struct error *error);
void pmu_list_events(const struct pmu *pmu,
		     void (*visit)(void *user, const char *name, const char *terms), void *user);

#endif
