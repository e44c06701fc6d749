/* Says which rendered frames took unusually long, where the system does not say so itself. */
#pragma once

#include "base/util.h"

#define RECENT_FRAMES 31

/* The durations of one surface's last frames. Zero it first. */
struct recent_frames {
	int64_t ns[RECENT_FRAMES];
	size_t count;
};

/* Call once for each frame, in order. */
bool jank_judge(struct recent_frames *recent, int64_t ns);
