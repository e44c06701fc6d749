/*
 * The performance monitoring units (PMUs) that the kernel lists in sysfs, and their events. [one
 * thread at a time]
 */
#pragma once

#include "base/cpus.h"
#include "base/error.h"
#include "base/vec.h"

struct pmu {
	char name[64];
	uint32_t type;
	bool is_core;   /* it belongs to one kind of CPU core */
	bool is_shared; /* it counts for a whole package, and is opened on one of its CPUs */
	cpu_set_t cpus;
};
typedef VEC(struct pmu) pmu_list;

/* The numbers by which one PMU knows an event. */
struct encoding {
	const struct pmu *pmu; /* NULL for the kernel's own events */
	uint32_t type;
	uint64_t config[3];
	double scale;
	char unit[16];
};

/* Returns all PMUs, those of the cores first. Only the first call reads sysfs. */
const pmu_list *pmus(void);
/* Returns how many kinds of core have a PMU. */
size_t pmus_of_cores(void);

/*
 * `terms` has an event's name, fields such as "event=0x3c,edge", or both. Returns -ENOENT if the
 * PMU does not know one of them.
 */
int pmu_encode(const struct pmu *pmu, const char *terms, struct encoding *encoding,
	       struct error *error);
void pmu_list_events(const struct pmu *pmu,
		     void (*visit)(void *user, const char *name, const char *terms), void *user);
