/* Learning where a thread's stack begins, and how much of a copy is therefore needed. */
#include "perf/sampling/stack_tops.h"

#include "tests/unit/unit.h"

#define TOP UINT64_C(0x7ffd12340000)
#define COPY_BYTES (32 * KIB)
#define TID 4000321

static void unwind(struct stack_tops *tops, uint64_t top, size_t used_bytes, enum cut cut,
		   int times)
{
	static struct stack stack;
	struct capture capture = { .tid = TID, .memory = { top - used_bytes, NULL, COPY_BYTES } };
	stack.cut = cut;
	stack.used_bytes = used_bytes;
	for (int i = 0; i < times; i++)
		stack_tops_learn(tops, &capture, &stack);
}

static size_t needed_from(const struct stack_tops *tops, int32_t tid, uint64_t sp)
{
	return stack_tops_needed_bytes(tops, tid, (struct memory){ sp, NULL, COPY_BYTES });
}

TEST(a_top_that_repeats_shortens_only_the_copies_of_that_stack)
{
	struct stack_tops tops = { 0 };
	unwind(&tops, TOP, 1000, CUT_NOT, 3);
	assert_int_equal(needed_from(&tops, TID, TOP - 2000), 0);
	unwind(&tops, TOP, 3000, CUT_NOT, 20);
	assert_in_range(needed_from(&tops, TID, TOP - 2000), 2000 + 128, 2000 + 512);
	assert_int_equal(needed_from(&tops, TID + STACK_TOP_SLOTS, TOP - 2000), 0);
	assert_int_equal(needed_from(&tops, TID, TOP + MIB), 0);
	assert_int_equal(needed_from(&tops, TID, TOP - COPY_BYTES - KIB), 0);

	/* A stack that is deeper than its copy says nothing about the top. */
	unwind(&tops, TOP - 10 * KIB, COPY_BYTES, CUT_BY_COPY, 1);
	assert_int_not_equal(needed_from(&tops, TID, TOP - 2000), 0);
}

TEST(a_top_is_learnt_again_after_an_exec_but_not_for_fibers)
{
	struct stack_tops tops = { 0 };
	for (uint64_t i = 0; i < 10; i++) {
		unwind(&tops, TOP + i * MIB, 1000, CUT_NOT, 20);
		assert_int_equal(needed_from(&tops, TID, TOP + i * MIB - 2000) != 0, i < 5);
	}
}

TEST(a_shortened_copy_that_cuts_a_stack_ends_the_shortening)
{
	struct stack_tops tops = { 0 };
	unwind(&tops, TOP, 1000, CUT_NOT, 20);
	size_t size_bytes = needed_from(&tops, TID, TOP - 2000);
	unwind(&tops, TOP - 2000 + size_bytes, size_bytes, CUT_BY_COPY, 1);
	unwind(&tops, TOP, 1000, CUT_NOT, 20);
	assert_int_equal(needed_from(&tops, TID, TOP - 2000), 0);
}

GROUP(stack_tops, cmocka_unit_test(a_top_that_repeats_shortens_only_the_copies_of_that_stack),
      cmocka_unit_test(a_top_is_learnt_again_after_an_exec_but_not_for_fibers),
      cmocka_unit_test(a_shortened_copy_that_cuts_a_stack_ends_the_shortening));
