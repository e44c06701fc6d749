/*
 * Samples by stopping each running thread for a moment, where perf events are refused. It has a
 * thread of its own, since a stop must be waited for, and since Yama lets only an ancestor trace.
 */
#ifndef CPU_SAMPLER_TRACER_H
#define CPU_SAMPLER_TRACER_H

#include <lanetop/tasks.h>
#include <stdbool.h>

struct tracer;

/* NULL, with errno set, if it cannot start. */
struct tracer *tracer_new(const struct lanetop_host *host, int64_t frequency_hz);
void tracer_free(struct tracer *tracer);
void tracer_on_task(struct tracer *tracer, const struct lanetop_task_event *event);
void tracer_run(struct tracer *tracer, bool runs);

#endif
