/* Varied periods, tried on simulated programs that spend half of each cycle in one function. */
#include "base/period.h"

#include "tests/unit/unit.h"

#define SAMPLES 1500
#define SEEDS 40

/* Returns by how many percentage points the first half's share differs from 50%. */
static double error_of(int64_t period_ns, int64_t cycle_ns, uint64_t *seed)
{
	int64_t time_ns = random_below(seed, (uint32_t)cycle_ns);
	int first_half = 0;
	for (int i = 0; i < SAMPLES; i++, time_ns += period_ns)
		first_half += time_ns % cycle_ns < cycle_ns / 2;
	return fabs(100.0 * first_half / SAMPLES - 50);
}

/* The first harmonic that is not avoided, the 13th, can still cost 100 / 26 points. */
TEST(no_likely_cycle_is_in_step_with_a_varied_period)
{
	static const int64_t rates_hz[] = { 50, 99, 100, 250, 997, 1000, 4000, 10000 };
	uint64_t seed = 1;
	for (size_t i = 0; i < COUNT_OF(rates_hz) * SEEDS; i++) {
		int64_t wanted_ns = SECOND / rates_hz[i / SEEDS];
		int64_t period_ns = period_vary_ns(wanted_ns, 10 * US, i);
		const int64_t cycles_ns[] = { wanted_ns,     2 * wanted_ns,     10 * wanted_ns,
					      wanted_ns / 2, wanted_ns / 3,     wanted_ns / 10,
					      100 * US,      wanted_ns * 3 / 2, MS,
					      4 * MS,        10 * MS,           SECOND / 60 };
		for (size_t j = 0; j < COUNT_OF(cycles_ns); j++)
			assert_true(error_of(period_ns, cycles_ns[j], &seed) < 4);
	}
}

TEST(a_cycle_that_fits_one_run_hardly_ever_fits_another)
{
	uint64_t seed = 1;
	int64_t cycle_ns = period_vary_ns(MS, 0, 0);
	int in_step = 0;
	for (uint64_t run = 1; run <= 200; run++)
		in_step += error_of(period_vary_ns(MS, 0, run), cycle_ns, &seed) > 10;
	assert_true(error_of(cycle_ns, cycle_ns, &seed) == 50);
	assert_in_range(in_step, 0, 30);
}

TEST(a_varied_period_stays_near_and_is_never_too_short)
{
	static const int64_t periods_ns[] = { 10 * US, MS, SECOND, INT64_MAX / 2 };
	for (size_t i = 0; i < COUNT_OF(periods_ns) * SEEDS; i++) {
		int64_t wanted_ns = periods_ns[i / SEEDS];
		int64_t period_ns = period_vary_ns(wanted_ns, 10 * US, i);
		assert_in_range(llabs(period_ns - wanted_ns), wanted_ns / 51, wanted_ns / 25);
		assert_true(period_ns > 10 * US);
	}
}

TEST(a_varied_count_shares_no_factor_with_a_short_cycle)
{
	static const uint64_t counts[] = { 100, 1000, 4096, 1000000, UINT64_C(1) << 60 };
	for (size_t i = 0; i < COUNT_OF(counts) * SEEDS; i++) {
		uint64_t wanted = counts[i / SEEDS];
		uint64_t period = period_vary_count(wanted, i);
		assert_in_range(period, wanted - wanted / 25, wanted + wanted / 25);
		for (uint64_t cycle = 2; cycle < 97; cycle++)
			assert_int_not_equal(period % cycle, 0);
	}
	for (uint64_t small = 1; small < 25; small++)
		assert_int_equal(period_vary_count(small, small), small);
}

TEST(waits_keep_their_mean_and_reach_all_of_a_cycle)
{
	int64_t time_ns = 0;
	int first_half = 0;
	for (int i = 0; i < 10000; i++) {
		time_ns += period_next_wait_ns(MS, (uint64_t)time_ns);
		first_half += time_ns % MS < MS / 2;
	}
	assert_in_range(time_ns, 9900 * MS, 10100 * MS);
	assert_in_range(first_half, 4700, 5300);
}

GROUP(period, cmocka_unit_test(no_likely_cycle_is_in_step_with_a_varied_period),
      cmocka_unit_test(a_cycle_that_fits_one_run_hardly_ever_fits_another),
      cmocka_unit_test(a_varied_period_stays_near_and_is_never_too_short),
      cmocka_unit_test(a_varied_count_shares_no_factor_with_a_short_cycle),
      cmocka_unit_test(waits_keep_their_mean_and_reach_all_of_a_cycle));
