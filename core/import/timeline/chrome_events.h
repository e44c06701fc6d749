/* Chrome's trace events, which mean the same in JSON and in Perfetto's messages. */
#pragma once

#include "import/timeline/timeline.h"

struct chrome_event {
	char phase;
	int64_t time_ns, length_ns;
	int32_t pid, tid;
	const char *name;
	uint64_t id; /* pairs the parts of an asynchronous slice */
	uint32_t arguments;
};

/* Whether the phase is that of a slice or an instant. */
static inline bool chrome_phase_is_read(char phase)
{
	return phase && strchr("BEXbeSFiIRn", phase);
}

/* The event must have one of those phases. */
void chrome_event_add(struct timeline *timeline, const struct chrome_event *event);
