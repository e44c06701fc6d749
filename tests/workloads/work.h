/*
 * The helpers that the workloads share. Work is measured by the thread's own CPU clock, so its
 * amount does not depend on the machine's load.
 */
#ifndef WORKLOADS_WORK_H
#define WORKLOADS_WORK_H

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noinline, used))
#define INLINE static inline __attribute__((always_inline))

static _Thread_local volatile unsigned sink;

INLINE double seconds_on(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Inlined, so that the time is the caller's own. */
INLINE void burn(double seconds)
{
	double until = seconds_on(CLOCK_THREAD_CPUTIME_ID) + seconds;
	unsigned value = sink;
	do
		for (unsigned i = 0; i < 300000; i++)
			value = value * 31 + (i ^ value >> 7);
	while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < until);
	sink = value;
}

INLINE double argument(int argc, char **argv, int index, double otherwise)
{
	return index < argc ? strtod(argv[index], NULL) : otherwise;
}

#endif
