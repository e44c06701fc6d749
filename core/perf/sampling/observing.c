/* Each start and each stop opens the events again, so the observers are stopped ever more rarely.
 */
#include "perf/sampling/observing.h"

#include "base/system.h"

#define FIRST_UNUSED_NS (5 * SECOND)
#define MOST_DOUBLINGS 20

enum prompt_need observing_update(struct observing *observing)
{
	const struct perf_context *context = observing->context;
	struct runtimes *runtimes = stacks_runtimes(context->stacks);
	int64_t unused_ns = FIRST_UNUSED_NS << MIN(observing->stops, MOST_DOUBLINGS);
	enum prompt_need need =
		runtimes ? runtimes_need(runtimes, clock_now_ns() - unused_ns) : PROMPT_NEVER;
	if (need && !observing->observers)
		observing->observers = observers_start(&context->cpus, observing->drain, runtimes);
	if (!need && observing->observers) {
		observers_stop(observing->observers);
		observing->observers = NULL;
		observing->stops++;
	}
	return observing->observers ? need : PROMPT_NEVER;
}

bool observing_is_own_switch(struct observing *observing, const struct sample *sample,
			     const struct record_origin *origin, bool is_switch)
{
	struct map_slot *last =
		sample->registers ? map_insert(&observing->sampled, origin->cpu) : NULL;
	if (!last)
		return false;
	size_t registers = (size_t)__builtin_popcountll(arch_native.perf_mask);
	uint64_t state =
		hash_bytes((uint32_t)origin->tid, sample->registers, registers * sizeof(uint64_t));
	bool repeats = is_switch && state == last->number;
	last->number = sample->mode == PERF_RECORD_MISC_USER ? state : 0;
	return repeats;
}

void observing_free(struct observing *observing)
{
	observers_stop(observing->observers);
	map_free(&observing->sampled);
}
