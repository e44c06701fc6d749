/* The view frames: the frame rate and the percentiles of frame time, for each surface. */
#pragma once

#include "views/graphics/rendered_frames.h"

struct surface_row {
	int64_t pid;
	const char *comm, *surface;
	int64_t frames, janky, gpu_ns, gpu_mean_ns;
	int64_t p50_ns, p90_ns, p99_ns, max_ns;
	double fps;
};

/* Returns NaN if the range has no part of a timed frame. [holds the read lock] */
double frames_per_second(const struct store *store, const struct query *query,
			 const struct track *track);
