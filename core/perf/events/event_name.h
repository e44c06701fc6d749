/* Turns an event's name into the kernel's codes for it: by libpfm4, sysfs or tracefs. */
#ifndef PERF_EVENTS_EVENT_NAME_H
#define PERF_EVENTS_EVENT_NAME_H

#include "perf/decode/tracepoint.h"
#include "perf/events/pmu.h"

#define MOST_ENCODINGS 32

struct perf_event_attr;

struct event_code {
	/* One for each PMU that has it. */
	struct encoding on[MOST_ENCODINGS];
	size_t count;
	bool user, kernel, hypervisor; /* the modes that the modifiers leave */
	bool with_guest, not_guest, not_host;
	unsigned precise;
	struct tracepoint *tracepoint; /* the caller closes it */
};

/* -EUSAGE if nothing has this name. [one thread at a time, as is the rest] */
int event_name_encode(const char *name, struct event_code *code, struct error *error);
bool event_code_is_clock(const struct event_code *code);
/* It happens only inside the kernel: without that it opens, and stays silent. */
bool event_code_needs_kernel(const struct event_code *code);
/* The encoding of the PMU that a CPU has, or NULL. */
const struct encoding *event_code_on_cpu(const struct event_code *code, int cpu);
void event_code_set_modes(const struct event_code *code, struct perf_event_attr *attr);
void encoding_apply(const struct encoding *encoding, struct perf_event_attr *attr);

/* event_list.c */
typedef void event_name_visitor(void *user, const char *name, const char *description);
/* Every name but the tracepoints', whether or not it opens. */
void event_name_list(event_name_visitor *visit, void *user);

#endif
