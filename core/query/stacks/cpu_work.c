#include "query/stacks/cpu_work.h"

#include "base/names/shorten.h"
#include "base/text.h"

enum group {
	OF_THREAD,
	OF_USEFUL,
	OF_OVERHEAD,
	OF_CALLER
};

struct sum {
	enum group group;
	uint32_t id; /* of a thread, or the index of a function */
	double ns, overhead_ns;
	int64_t samples;
};

struct measurement {
	struct stack_reader *reader;
	struct cpu_work *work;
	GROUPS(struct sum) sums;
};

static struct sum *sum_for(struct measurement *measurement, enum group group, uint32_t id)
{
	return GROUP_FOR(&measurement->sums, pair_key(group, id),
			 (struct sum){ group, id, .ns = 0 });
}

static bool add(struct measurement *measurement, enum group group, uint32_t id,
		const struct weighed_stack *weighed, bool is_overhead)
{
	struct sum *sum = sum_for(measurement, group, id);
	if (sum) {
		sum->ns += weighed->weight;
		sum->overhead_ns += is_overhead ? weighed->weight : 0;
		sum->samples += weighed->samples;
	}
	return sum != NULL;
}

/*
 * An ordinary user cannot sample the kernel, which is where sched_yield spends its time. So if over
 * a quarter of a thread's sampled time is overhead, the same share of its unsampled time is too.
 */
static bool add_stack(void *user, const struct weighed_stack *weighed)
{
	struct measurement *measurement = user;
	const struct stack_reader *reader = measurement->reader;
	struct cpu_work *work = measurement->work;
	uint32_t thread = weighed->thread ? weighed->thread->def.id : 0;
	if (!reader->profile.is_clock)
		return true;
	work->cpu_ns += weighed->weight;
	if (weighed->stack == UNSAMPLED_STACK) {
		const struct sum *sum = sum_for(measurement, OF_THREAD, thread);
		if (sum && sum->overhead_ns > sum->ns / 4)
			work->overhead_ns += weighed->weight * sum->overhead_ns / sum->ns;
		return sum != NULL;
	}
	const struct named_frame *overhead = stack_overhead_frame(reader);
	work->sampled_overhead_ns += overhead ? weighed->weight : 0;
	if (!add(measurement, OF_THREAD, thread, weighed, overhead))
		return false;
	/* Time in the kernel is put down to the program's function that caused it. */
	const struct named_frame *leaf = reader->stack.items;
	if (!overhead)
		return add(measurement, OF_USEFUL,
			   (leaf->traits.kind == FRAME_KERNEL ? stack_call_site(reader) : leaf)
				   ->function,
			   weighed, false);
	const struct named_frame *caller = overhead + 1;
	while (caller <= VEC_LAST(&reader->stack) && !frame_is_own_code(caller->traits))
		caller++;
	return add(measurement, OF_OVERHEAD, overhead->function, weighed, true) &&
	       (caller > VEC_LAST(&reader->stack) ||
		add(measurement, OF_CALLER, caller->function, weighed, true));
}

static struct top_function top_of(const struct measurement *measurement, enum group group)
{
	struct top_function top = { .ns = 0 };
	SCOPED(buffer_free) struct buffer brief = { 0 };
	VEC_EACH(sum, &measurement->sums) {
		const struct function *function =
			sum->group == group ? &measurement->reader->functions.items[sum->id] : NULL;
		if (!function || sum->ns <= top.ns || function_is_placeholder(function))
			continue;
		top = (struct top_function){ "", function->symbol_id, sum->ns, sum->samples };
		buffer_truncate(&brief, 0);
		shorten_name(&brief, function->symbol, NAME_WIDTH_IN_SENTENCE);
		text_copy(top.name, sizeof(top.name), buffer_text(&brief));
	}
	return top;
}

bool cpu_work_read(struct stack_reader *reader, struct cpu_work *work)
{
	struct measurement measurement = { reader, .work = work };
	*work = (struct cpu_work){ 0 };
	bool ok =
		stack_reader_walk(reader, WALK_BY_THREAD | WALK_UNSAMPLED, add_stack, &measurement);
	work->event = reader->profile.clock;
	work->overhead_ns += work->sampled_overhead_ns;
	work->useful = top_of(&measurement, OF_USEFUL);
	work->overhead = top_of(&measurement, OF_OVERHEAD);
	work->overhead_caller = top_of(&measurement, OF_CALLER);
	GROUPS_FREE(&measurement.sums);
	return ok;
}

bool cpu_work_measure(const struct store *store, const struct query *query, struct cpu_work *work)
{
	struct query on_cpu = query_on_cpu(query);
	SCOPED(stack_reader_free)
	struct stack_reader reader = { store, &on_cpu, .effort = EFFORT_CHEAP };
	return cpu_work_read(&reader, work);
}
