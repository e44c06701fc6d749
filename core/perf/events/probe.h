/*
 * Builds the attributes for an event, and finds out how much of it the kernel permits by opening it
 * on lanetop itself. On failure `error` has the reason and the remedy. If only user mode is
 * permitted, these functions succeed and `error` says why. [one thread at a time]
 */
#pragma once

#include <lanetop/perf.h>

#include "perf/events/attributes.h"
#include "perf/events/event_name.h"

/* The largest copy of the stack that the kernel will put into a sample. */
#define LARGEST_STACK_BYTES 65528

/* All that is needed to open an event. */
struct event_config {
	struct perf_event_attr attr;
	struct event_code code; /* zero for an event that has no name and takes no samples */
};

/*
 * Configures an event for a plugin's request, and adds flags of struct lanetop_perf_result to
 * *result_flags. The caller closes config->code.tracepoint, also after a failure.
 */
int probe_sampled(const struct lanetop_perf_request *request, struct event_config *config,
		  uint32_t *result_flags, struct error *error);
/*
 * Completes a config whose code is set. Keeps only the encodings that open, and leaves the kernel
 * out if it is not permitted.
 */
int probe_encodings(struct event_config *config, const char *name, uint32_t *result_flags,
		    struct error *error);

/* Checks whether an event can be sampled. With NULL, checks whether perf events work at all. */
int perf_probe(const char *name, bool *kernel_denied, struct error *error);
/* Checks whether an event can be counted. */
int perf_probe_counting(const char *name, bool *kernel_denied, struct error *error);
