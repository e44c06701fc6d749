#include "perf/overhead/budget.h"

/* The estimate is rough, so only this share of the limit is planned for. */
#define PLANNED_SHARE 0.7
/* With less, the estimates would rest on too little. */
#define LEAST_DUTY 0.04
/* Events that cost less than this share of the limit are never skipped, since little is gained. */
#define WORTH_SKIPPING 0.25
#define MOST_PERIOD_FACTOR 8

/* A rise is followed at once, and a fall by halves. */
static double smooth(double before, double now)
{
	return fmax(now, (before + now) / 2);
}

static uint32_t choose_period_factor(struct budget *budget, uint32_t factor)
{
	double all = budget->fixed + budget->samples + budget->skippable;
	if (all > budget->limit && budget->samples > budget->limit / 3 &&
	    factor < MOST_PERIOD_FACTOR) {
		budget->samples /= 2;
		return factor * 2;
	}
	if (factor > 1 && (budget->samples < budget->limit / 8 ||
			   all + budget->samples < PLANNED_SHARE * budget->limit)) {
		budget->samples *= 2;
		return factor / 2;
	}
	return factor;
}

struct budget_choice budget_choose(struct budget *budget, const struct meter_reading *reading,
				   double duty, uint32_t period_factor)
{
	if (!budget->limit)
		return (struct budget_choice){ 1, 1 };
	const double *lost = reading->lost_by_kind;
	budget->skippable = smooth(budget->skippable, lost[WORK_SKIPPABLE] / fmax(duty, 0.001));
	budget->samples = smooth(budget->samples, lost[WORK_OF_SAMPLES]);
	budget->fixed =
		(budget->fixed + reading->lost - lost[WORK_SKIPPABLE] - lost[WORK_OF_SAMPLES]) / 2;
	struct budget_choice choice = { 1, choose_period_factor(budget, period_factor) };
	double unskipped = budget->fixed + budget->samples;
	if (unskipped + budget->skippable > budget->limit &&
	    budget->skippable > WORTH_SKIPPING * budget->limit)
		choice.duty = fmax((PLANNED_SHARE * budget->limit - unskipped) / budget->skippable,
				   LEAST_DUTY);
	return choice;
}
