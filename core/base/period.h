/*
 * Periods for sampling and polling. If a period fits a program's own cycle, the samples always fall
 * on the same parts of that cycle, and the shares come out wrong however long the run is.
 *
 * Each function takes a `seed`, such as the time, and gives the same result for the same seed.
 */
#pragma once

#include <stdint.h>

/*
 * For a timer whose period cannot change once it runs. Returns a period that is 2% to 4% longer or
 * shorter than the one wanted, and not below `shortest_ns`. It is random, but it keeps clear of the
 * cycles that programs are likely to have: the wanted period, round times and displays' rates.
 */
int64_t period_vary_ns(int64_t wanted_ns, int64_t shortest_ns, uint64_t seed);

/*
 * For a period that counts events. Returns a random number within 4% of the one wanted that has no
 * small factor. If there is none, as for some small numbers, it returns the one wanted.
 */
uint64_t period_vary_count(uint64_t wanted, uint64_t seed);

/* For a loop that sets each wait itself. Returns from 3/4 to 5/4 of the mean, at random. */
int64_t period_next_wait_ns(int64_t mean_ns, uint64_t seed);

/*
 * Returns the next multiple of the period that is at least a quarter of a period away. Periodic
 * jobs that are due at such times wake their thread together.
 */
static inline int64_t period_next_multiple_ns(int64_t period_ns, int64_t now_ns)
{
	return ((now_ns + period_ns / 4) / period_ns + 1) * period_ns;
}
