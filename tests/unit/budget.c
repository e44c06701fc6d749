/* The choice of how much to collect, tried on a program whose costs are known. */
#include "perf/overhead/budget.h"

#include "tests/unit/unit.h"

struct costs {
	double skippable, samples, fixed; /* with everything collected, at the full rate */
};

/* Lets the choice settle, and returns the share of its time that the program then loses. */
static double settle(struct budget *budget, struct costs costs, struct budget_choice *choice)
{
	struct meter_reading reading;
	for (int round = 0; round < 20; round++) {
		reading = (struct meter_reading){
			.lost_by_kind = { [WORK_SKIPPABLE] = costs.skippable * choice->duty,
					  [WORK_OF_SAMPLES] =
						  costs.samples / choice->period_factor }
		};
		reading.lost = costs.fixed + reading.lost_by_kind[WORK_SKIPPABLE] +
			       reading.lost_by_kind[WORK_OF_SAMPLES];
		*choice = budget_choose(budget, &reading, choice->duty, choice->period_factor);
	}
	return reading.lost;
}

TEST(a_cheap_program_and_a_run_without_a_budget_get_everything)
{
	struct budget_choice choice = { 1, 1 };
	settle(&(struct budget){ .limit = 0.05 }, (struct costs){ 0.02, 0.02, 0.005 }, &choice);
	assert_true(choice.duty == 1 && choice.period_factor == 1);
	settle(&(struct budget){ 0 }, (struct costs){ 0.5, 0.2, 0.1 }, &choice);
	assert_true(choice.duty == 1 && choice.period_factor == 1);
}

TEST(a_costly_program_is_kept_to_the_budget_until_it_calms_down)
{
	struct budget budget = { .limit = 0.05 };
	struct budget_choice choice = { 1, 1 };
	double lost = settle(&budget, (struct costs){ 0.2, 0.03, 0.005 }, &choice);
	assert_true(lost > 0.025 && lost < 0.05 && choice.duty < 0.2 && choice.period_factor == 2);
	settle(&budget, (struct costs){ 0.001, 0.02, 0 }, &choice);
	assert_true(choice.duty == 1 && choice.period_factor == 1);
}

TEST(costly_samples_lower_the_rate_and_cause_no_skipping)
{
	struct budget_choice choice = { 1, 1 };
	double lost = settle(&(struct budget){ .limit = 0.05 }, (struct costs){ 0.002, 0.15, 0 },
			     &choice);
	assert_true(lost < 0.05 && choice.duty == 1 && choice.period_factor == 4);
}

TEST(something_is_sampled_even_if_nothing_can_meet_the_budget)
{
	struct budget_choice choice = { 1, 1 };
	settle(&(struct budget){ .limit = 0.05 }, (struct costs){ 0.5, 0.01, 0.2 }, &choice);
	assert_true(choice.duty > 0.01 && choice.duty < 0.1);
}

GROUP(budget, cmocka_unit_test(a_cheap_program_and_a_run_without_a_budget_get_everything),
      cmocka_unit_test(a_costly_program_is_kept_to_the_budget_until_it_calms_down),
      cmocka_unit_test(costly_samples_lower_the_rate_and_cause_no_skipping),
      cmocka_unit_test(something_is_sampled_even_if_nothing_can_meet_the_budget));
