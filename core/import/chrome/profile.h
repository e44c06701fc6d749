/*
 * The samples of V8's profiler, from a .cpuprofile or from the events of a trace. They refer to the
 * nodes of a call tree, and may come in several parts.
 */
#pragma once

#include "import/chrome/json.h"
#include "import/timeline/timeline.h"

/* Set `timeline` and `tid`, and zero the rest. */
struct cpu_profile {
	struct timeline *timeline;
	int32_t tid;
	int64_t time_ns, end_ns; /* that of the last sample so far, and of the end or 0 */
	struct map nodes;        /* by the hash of the id */
	VEC(struct profile_sample) samples;
};

/* Takes an object that has any of startTime, endTime, nodes, head, samples and timeDeltas. */
void cpu_profile_add(struct cpu_profile *profile, struct json part, struct json time_deltas);
/* The older form, in which a trace has the members stackFrames and samples. */
void cpu_profile_add_stack_frames(struct cpu_profile *profile, struct json frames);
void cpu_profile_add_sample(struct cpu_profile *profile, int32_t tid, int64_t time_ns,
			    struct json node_id);
/* Hands the samples to the timeline, and frees the memory. */
void cpu_profile_finish(struct cpu_profile *profile);
