/* Turns the times in a jitdump file into the times that samples have. */
#pragma once

#include "base/util.h"

/* One moment on both clocks, and their ratio. If the ratio is 0, it is not known. */
struct jit_clock {
	uint64_t stamp;
	int64_t time_ns;
	double ns_per_tick;
};

static inline int64_t jit_clock_time(struct jit_clock clock, uint64_t stamp)
{
	double since_ns = (double)(int64_t)(stamp - clock.stamp) * clock.ns_per_tick;
	return (int64_t)CLAMP((double)clock.time_ns + since_ns, -0x1p62, 0x1p62);
}

/* The monotonic clock of a running process, which may be in a time namespace. */
struct jit_clock jit_clock_of_process(int32_t pid);
/* Reads the processor's counter. The ratio is measured from an earlier reading, if there is one. */
struct jit_clock jit_clock_of_counter(const struct jit_clock *earlier);
