/* Draws periods at random, and rejects those that would fall in step with a likely cycle. */
#include "base/period.h"

#include "base/map.h"
#include "base/util.h"

/* With less than this, the samples would take too long to move through a cycle of one period. */
#define LEAST_CHANGE 0.02
#define MOST_CHANGE 0.04
#define MOST_DRAWS 200
/* The work in a cycle can have a pattern of its own, which repeats up to this often. */
#define HARMONICS 12
/* With this clearance, 1,500 samples give each half of a cycle its share to about one point. */
#define ENOUGH_CLEARANCE 0.015
#define LARGEST_SMALL_FACTOR 1000

/* Returns a number from 0 up to 1. */
static double draw(uint64_t seed, uint64_t index)
{
	return (double)(hash_number(hash_number(seed, index), index) >> 11) / 0x1p53;
}

/*
 * Says how far a period is from being in step with a cycle. The error that the cycle can cause is
 * inversely proportional to this number, and to the number of samples.
 */
static double clearance_from(double period_ns, double cycle_ns)
{
	double least = 1;
	for (int harmonic = 1; harmonic <= HARMONICS; harmonic++) {
		double turns = harmonic * period_ns / cycle_ns;
		double part = turns - (double)(int64_t)turns;
		/* A pattern that lasts for several samples cannot hide between them. */
		if (turns > 0.5)
			least = MIN(least, harmonic * MIN(part, 1 - part));
	}
	return least;
}

static double clearance(double period_ns, double wanted_ns)
{
	static const double round_numbers[] = { 1, 1.5, 2, 2.5, 3, 4, 5, 6, 7.5, 8 };
	static const double display_rates_hz[] = { 24, 30, 60, 90, 120, 144, 240 };
	double least = 1;
	for (int parts = 1; parts <= HARMONICS; parts++)
		least = MIN(least, clearance_from(period_ns, wanted_ns / parts));
	for (int64_t unit_ns = 100 * US; unit_ns <= SECOND; unit_ns *= 10)
		for (size_t i = 0; i < COUNT_OF(round_numbers); i++)
			least = MIN(least,
				    clearance_from(period_ns, round_numbers[i] * (double)unit_ns));
	for (size_t i = 0; i < COUNT_OF(display_rates_hz); i++)
		least = MIN(least, clearance_from(period_ns, SECOND / display_rates_hz[i]));
	return least;
}

int64_t period_vary_ns(int64_t wanted_ns, int64_t shortest_ns, uint64_t seed)
{
	int64_t best_ns = wanted_ns = MAX(wanted_ns, shortest_ns);
	double best = 0;
	for (uint64_t i = 0; i < MOST_DRAWS && best < ENOUGH_CLEARANCE; i++) {
		double change = LEAST_CHANGE + (MOST_CHANGE - LEAST_CHANGE) * draw(seed, 2 * i);
		int64_t change_ns = (int64_t)(change * (double)wanted_ns);
		bool is_shorter =
			draw(seed, 2 * i + 1) < 0.5 && wanted_ns - change_ns >= shortest_ns;
		int64_t period_ns = wanted_ns + (is_shorter ? -change_ns : change_ns);
		double found = clearance((double)period_ns, (double)wanted_ns);
		best_ns = found > best ? period_ns : best_ns;
		best = MAX(best, found);
	}
	return best_ns;
}

static bool has_small_factor(uint64_t number)
{
	for (uint64_t factor = 2; factor <= LARGEST_SMALL_FACTOR && factor < number; factor++)
		if (number % factor == 0)
			return true;
	return false;
}

uint64_t period_vary_count(uint64_t wanted, uint64_t seed)
{
	uint64_t reach = (uint64_t)(MOST_CHANGE * (double)wanted);
	uint64_t choices = 2 * reach + 1;
	uint64_t first = (uint64_t)(draw(seed, 0) * (double)choices);
	for (uint64_t i = 0; i < MIN(choices, MOST_DRAWS); i++) {
		uint64_t period = wanted - reach + (first + i) % choices;
		if (!has_small_factor(period))
			return period;
	}
	return wanted;
}

int64_t period_next_wait_ns(int64_t mean_ns, uint64_t seed)
{
	return (int64_t)((double)mean_ns * (0.75 + draw(seed, 0) / 2));
}
