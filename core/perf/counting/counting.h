/* Events that are only counted: what lies behind lanetop/counts.h. [collector] */
#ifndef PERF_COUNTING_COUNTING_H
#define PERF_COUNTING_COUNTING_H

#include <lanetop/counts.h>

#include "perf/perf.h"

/* Each owner has one set of them. perf_close with event 0 closes it. */
int counting_add(struct perf *perf, const void *owner, const char *name, uint32_t flags,
		 struct lanetop_counted *result, struct error *error);
int counting_start(struct perf *perf, const void *owner, uint32_t flags, struct error *error);
void counting_read(struct perf *perf, const void *owner, const struct thread *ended,
		   int64_t time_ns,
		   void (*callback)(void *user, const struct lanetop_reading *reading), void *user);
/* Opens the counters of threads that are new. Returns when to call it again. */
int64_t counting_follow(struct perf *perf, int64_t now_ns);

#endif
