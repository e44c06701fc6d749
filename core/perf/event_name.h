/* Turns an event's name into the kernel's code for it: by libpfm4, or from tracefs. */
#ifndef PERF_EVENT_NAME_H
#define PERF_EVENT_NAME_H

#include "perf/tracepoint.h"

struct event_code {
	uint32_t type;
	uint64_t config, config1, config2;
	bool user, kernel;             /* the modes that ":u" and ":k" leave */
	struct tracepoint *tracepoint; /* the caller closes it */
};

/* -EUSAGE if nothing has this name. [one thread at a time, as is the rest] */
int event_name_encode(const char *name, struct event_code *code, struct error *error);
bool event_code_is_clock(const struct event_code *code);

typedef void event_name_visitor(void *user, const char *name, const char *description);
/* Every name that libpfm4 knows for this machine, whether or not it opens. */
void event_name_list(event_name_visitor *visit, void *user);

#endif
