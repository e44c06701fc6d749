/* The period of an event that may have 1,000 samples a second, and is open for 20 ms at a time. */
#include "perf/events/thinning.h"

#include "tests/unit/unit.h"

/* The records come after the event has been closed, and half of them come late. */
static void run_stretches(struct thinning *thinning, int count, double per_second)
{
	while (count--) {
		int64_t start_ns = thinning->timed_until_ns + 400 * MS;
		thinning_set_enabled(thinning, true, start_ns);
		thinning_set_enabled(thinning, false, start_ns + 20 * MS);
		for (int half = 1; half <= 2; half++) {
			thinning->occurrences += per_second / 100;
			thinning_update(thinning, 1000, start_ns + 10 * MS * half);
		}
	}
}

TEST(the_period_follows_the_rate_of_the_event_while_it_is_open)
{
	struct thinning thinning = { 0 };
	run_stretches(&thinning, 20, 900);
	assert_int_equal(thinning_period(&thinning), 1);
	run_stretches(&thinning, 20, 40000);
	assert_int_equal(thinning_period(&thinning), 47);
	run_stretches(&thinning, 20, 30000);
	assert_int_equal(thinning_period(&thinning), 47);
	run_stretches(&thinning, 30, 4000);
	assert_in_range(thinning_period(&thinning), 5, 11);
	run_stretches(&thinning, 3, 1e8);
	assert_int_equal(thinning_period(&thinning), 3203);
}

TEST(one_stretch_is_enough_to_find_the_period)
{
	struct thinning thinning = { 0 };
	run_stretches(&thinning, 1, 40000);
	assert_int_equal(thinning_period(&thinning), 47);
}

GROUP(thinning, cmocka_unit_test(the_period_follows_the_rate_of_the_event_while_it_is_open),
      cmocka_unit_test(one_stretch_is_enough_to_find_the_period));
