/*
 * Turns an event's name into the kernel's codes for it, with the help of libpfm4, sysfs or tracefs.
 * [one thread at a time]
 */
#pragma once

#include "perf/decode/tracepoint.h"
#include "perf/events/pmu.h"

#define MOST_ENCODINGS 32

struct perf_event_attr;

struct event_code {
	/* One encoding for each PMU that has the event. */
	struct encoding on[MOST_ENCODINGS];
	size_t count;
	bool user, kernel, hypervisor; /* the modes that are counted, by the modifiers */
	bool guest, host;              /* whether the modifiers G and H were given */
	unsigned precise;
	struct tracepoint *tracepoint; /* NULL for other events; the caller closes it */
};

/* Returns -EUSAGE if no event has this name. */
int event_name_encode(const char *name, struct event_code *code, struct error *error);
bool event_code_is_clock(const struct event_code *code);
/* Returns whether only some of this machine's kinds of core have the event. */
bool event_code_is_partial(const struct event_code *code);
/*
 * Returns whether the event happens only in the kernel. If the kernel is left out, such an event
 * still opens, but never counts.
 */
bool event_code_needs_kernel(const struct event_code *code);
/* Returns the encoding for a CPU's own PMU, or NULL if that PMU lacks the event. */
const struct encoding *event_code_on_cpu(const struct event_code *code, int cpu);
/* Sets the exclude_ bits of the attributes. */
void event_code_set_modes(const struct event_code *code, struct perf_event_attr *attr);
void encoding_apply(const struct encoding *encoding, struct perf_event_attr *attr);
