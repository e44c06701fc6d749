/*
 * The BPF program that runs at each context switch. It writes exactly the sample that a perf event
 * of sched_switch would write, with the fields and the registers of a system call, at a fraction of
 * the cost. It needs Linux 5.18 with BTF, and the root PID namespace.
 */
#pragma once

#include "base/util.h"
#include "perf/decode/tracepoint.h"

/* What the program knows of one CPU. Each has a cache line of its own. */
struct switch_cpu {
	uint64_t id; /* the event's id in the samples; while it is 0, nothing is written */
	uint64_t written, lost;
	uint64_t unreported; /* lost samples that no PERF_RECORD_LOST has reported yet */
	uint64_t unused[4];
};

/* Both maps are indexed by the number of the CPU. */
struct switch_maps {
	int cpus_fd, rings_fd;
	size_t ring_bytes;
};

/* Loads the program. Returns its descriptor, or a negative errno. */
int switch_program_open(struct switch_maps maps, const struct tracepoint *sched_switch);
