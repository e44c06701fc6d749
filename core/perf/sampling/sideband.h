/*
 * Applies the kernel's records of tasks and mappings, which perf calls side-band records, to the
 * target and its address spaces. [collector]
 */
#pragma once

#include "perf/decode/record.h"
#include "perf/events/context.h"

/* Returns the target's thread that a record came from, or NULL. Adds it if its birth was lost. */
struct thread *sideband_thread(const struct perf_context *context,
			       const struct record_origin *origin);
/* Ignores records of other types. */
void sideband_apply(const struct perf_context *context, const struct perf_event_header *header,
		    const struct record_origin *origin);
