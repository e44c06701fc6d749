/*
 * Takes the place of a perf event of sched_switch on whole CPUs, where BPF is permitted.
 * [collector]
 */
#pragma once

#include "base/procfs.h"
#include "perf/decode/tracepoint.h"

struct switch_tracer;

/* Takes one BPF ring for each of the CPUs. Returns NULL if the kernel is too old, or refuses. */
struct switch_tracer *switch_tracer_new(const id_list *cpus, const int *ring_fds, size_t ring_bytes,
					const struct tracepoint *sched_switch);
/* This and switch_tracer_detach accept NULL. */
void switch_tracer_free(struct switch_tracer *tracer);

/* Has the kernel run the program from now on. Gives an id that no other event has had. */
int switch_tracer_attach(struct switch_tracer *tracer, uint64_t *id);
void switch_tracer_detach(struct switch_tracer *tracer);
/* Starts or stops the samples with this id. Only one id can be enabled at a time. */
void switch_tracer_enable(struct switch_tracer *tracer, uint64_t id, bool enable);
/* Returns how many samples have ever been lost because this CPU's ring was full. */
uint64_t switch_tracer_lost(const struct switch_tracer *tracer, int cpu);
