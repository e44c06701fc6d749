/* Clocks, for the built-in plugins. */
#ifndef COMMON_CLOCKS_H
#define COMMON_CLOCKS_H

#include <stdint.h>
#include <time.h>

#define US INT64_C(1000)
#define MS (1000 * US)
#define SECOND (1000 * MS)

static inline int64_t read_clock_ns(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}

static inline int64_t monotonic_ns(void)
{
	return read_clock_ns(CLOCK_MONOTONIC);
}

/* A budget goes by this: on a busy machine, wall time would make every poll look dear. */
static inline int64_t own_cpu_ns(void)
{
	return read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

#endif
