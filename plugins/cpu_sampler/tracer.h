/*
 * Samples stacks where perf events are refused, by stopping each running thread briefly with
 * ptrace. The tracer is a separate thread, because it has to wait for each stop. It cannot be a
 * separate process, because Yama lets only an ancestor of a process trace it.
 */
#pragma once

#include "common/host.h"

struct tracer;

/* Returns NULL if the tracer cannot start. */
struct tracer *tracer_new(const struct lanetop_host *host, int64_t frequency_hz);
void tracer_free(struct tracer *tracer);
void tracer_on_task(struct tracer *tracer, const struct lanetop_task_event *event);
/* Starts or pauses sampling. */
void tracer_run(struct tracer *tracer, bool runs);
/* Releases every thread, and stops none until tracer_continue. */
void tracer_suspend(struct tracer *tracer);
void tracer_continue(struct tracer *tracer);
