/* The view slow_frames: every rendered frame that was timed, the slowest first. */
#pragma once

#include "views/views.h"

struct slow_frame_row {
	int64_t frame, start_ns, duration_ns, janky, gpu_ns, pid;
	const char *comm, *surface;
};
