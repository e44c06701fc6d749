/* The store has a row for each sample, so a count of 5 becomes five rows. */
#include "import/timeline/untimed.h"

/* Larger counts are seldom samples. They are periods, bytes or microseconds. */
#define MOST_ROWS 2000000

struct untimed_stack {
	uint32_t lane, stack;
	double count, weight;
};

void untimed_add(struct untimed *untimed, uint32_t lane, uint32_t stack, double count,
		 double weight)
{
	struct importer *importer = untimed->timeline->importer;
	untimed->rows += count;
	if (untimed->stacks.count == MOST_EVENTS)
		importer->exceeded = TOO_MANY_EVENTS;
	else
		importer->failed |= !VEC_PUSH(&untimed->stacks,
					      (struct untimed_stack){ lane, stack, count, weight });
}

void untimed_finish(struct untimed *untimed)
{
	struct timeline *timeline = untimed->timeline;
	bool fits = untimed->rows <= MOST_ROWS;
	journal_fact(timeline->importer->journal, FACT_UNTIMED, "yes");
	VEC_EACH(stack, &untimed->stacks)
		TIMELINE_ADD(timeline, SAMPLE, 0, .value = stack->weight, .subject = stack->lane,
			     .name = stack->stack, .more = fits ? (uint32_t)stack->count : 1);
	if (!fits)
		importer_note(timeline->importer, LANETOP_ROLE_SAMPLE,
			      "The counts in this file add up to over 2 million, so each of its "
			      "stacks is one sample, which has the count as its weight.");
	VEC_FREE(&untimed->stacks);
}
