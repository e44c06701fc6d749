/* Switches that the kernel leaves out, on a CPU that a thread of the target shares with one other
 * task. */
#include "perf/sampling/switch_order.h"

#include "base/system.h"
#include "tests/unit/unit.h"

enum {
	TARGET = 7,
	OTHER = 8
};

struct run {
	struct switch_order order;
	int64_t now_ns;
};

/* The other task runs for a moment, and then the target. Returns whether a switch was missed. */
static bool take_turns(struct run *run, int64_t length_ns, bool is_hidden)
{
	if (!is_hidden)
		assert_false(switch_order_add(
			&run->order, 0,
			(struct reported_switch){ run->now_ns, OTHER, TARGET, false }));
	return switch_order_add(
		&run->order, 0,
		(struct reported_switch){ run->now_ns += length_ns, TARGET, OTHER, true });
}

TEST(rare_missing_switches_are_found_and_allowed)
{
	struct run run = { 0 };
	for (int turn = 1; turn <= 100000; turn++) {
		bool is_hidden = turn % 125 == 0;
		assert_int_equal(take_turns(&run, 100 * US, is_hidden), is_hidden);
		assert_false(run.order.is_unreliable);
	}
	switch_order_forget(&run.order);
}

TEST(one_long_missing_slice_counts_until_it_is_a_small_share)
{
	struct run run = { 0 };
	take_turns(&run, MS, false);
	assert_true(take_turns(&run, 30 * MS, true));
	int turns = 0;
	for (; run.order.is_unreliable; turns++)
		take_turns(&run, MS, false);
	assert_int_equal(turns, 3000);
	switch_order_forget(&run.order);
}

TEST(a_break_in_the_records_is_no_missing_switch)
{
	struct run run = { 0 };
	take_turns(&run, MS, false);
	switch_order_forget(&run.order);
	assert_false(take_turns(&run, SECOND, true));
	assert_false(run.order.is_unreliable);
	switch_order_forget(&run.order);
}

TEST(only_one_event_is_followed_at_a_time)
{
	struct switch_order order = { 0 };
	const int events[2] = { 0 };
	assert_true(switch_order_follows(&order, &events[0]));
	assert_false(switch_order_follows(&order, &events[1]));
	switch_order_forget(&order);
	assert_true(switch_order_follows(&order, &events[1]));
}

GROUP(switch_order, cmocka_unit_test(rare_missing_switches_are_found_and_allowed),
      cmocka_unit_test(one_long_missing_slice_counts_until_it_is_a_small_share),
      cmocka_unit_test(a_break_in_the_records_is_no_missing_switch),
      cmocka_unit_test(only_one_event_is_followed_at_a_time));
