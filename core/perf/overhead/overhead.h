/*
 * Keeps the cost of collection low, and reports it. While the target switches very often, its
 * events move to whole CPUs. Over the user's budget, clocks are sampled less often, and the events
 * that may be skipped are open only for short stretches. [collector]
 */
#pragma once

#include "perf/sampling/clients.h"

struct overhead;

/* The arguments must outlive the result. Returns NULL if memory ran out. Free it with `free`. */
struct overhead *overhead_new(const struct perf_context *context, struct events *events,
			      struct clients *clients);

/* Call when collection starts or resumes. */
void overhead_start(struct overhead *overhead, int64_t now_ns);
/* Returns when the current stretch ends, or INT64_MAX if every event is open until further notice.
 */
int64_t overhead_due_ns(const struct overhead *overhead);
bool overhead_is_skipping(const struct overhead *overhead);
/*
 * Call at that time, and after each delivery. While events are being skipped, first deliver all
 * records up to the present.
 */
void overhead_step(struct overhead *overhead, int64_t now_ns);
/* Call before a record of this time is delivered, and with the time that a delivery reaches. */
void overhead_pass(struct overhead *overhead, int64_t time_ns);
/* Opens all events again, until the next step. First deliver all records up to the present. */
void overhead_stop_skipping(struct overhead *overhead);
/* Call when collection pauses or ends, after the last delivery. */
void overhead_finish(struct overhead *overhead, int64_t time_ns);
