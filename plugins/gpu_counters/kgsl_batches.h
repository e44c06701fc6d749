/*
 * Shows Adreno's command batches as slices, on one track for each GPU context. [inside a call from
 * the host]
 */
#pragma once

#include <lanetop/perf.h>

#include "device.h"

#define MOST_CONTEXTS 64

struct context {
	uint32_t id, track;
	int32_t tid; /* the thread that queued the context's last batch */
};

struct batches {
	const struct lanetop_host *host;
	struct device device;
	struct lanetop_perf_field queued_id, submitted_ticks, retired_id, start, retire;
	int64_t offset_ns; /* add this to convert the GPU's clock to ours */
	size_t count;
	struct context contexts[MOST_CONTEXTS + 1]; /* the last is shared by any further contexts */
};

/*
 * Subscribes to KGSL's tracepoints. `batches` must be zeroed, and must last until the plugin
 * closes. A failure gives the user a note.
 */
void batches_open(struct batches *batches, const struct lanetop_host *host,
		  const struct device *device);
