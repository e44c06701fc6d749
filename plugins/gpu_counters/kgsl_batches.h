/* Adreno's command batches as slices, a lane for each context. [inside a call from the host] */
#ifndef GPU_COUNTERS_KGSL_BATCHES_H
#define GPU_COUNTERS_KGSL_BATCHES_H

#include <lanetop/perf.h>

#include "gpu.h"

#define MOST_CONTEXTS 64

struct context {
	uint32_t id, track;
	int32_t tid; /* that queued its last batch */
};

struct batches {
	const struct lanetop_host *host;
	struct device device;
	struct lanetop_perf_field queued_id, submitted_ticks, retired_id, start, retire;
	int64_t offset_ns; /* from the GPU's clock to ours */
	size_t count;
	struct context contexts[MOST_CONTEXTS + 1]; /* the last serves all that come too late */
};

/* `batches` is zeroed, and lasts until the plugin closes. A failure is a note. */
void batches_open(struct batches *batches, const struct lanetop_host *host,
		  const struct device *device);

#endif
