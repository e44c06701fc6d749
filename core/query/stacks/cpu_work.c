#include "query/stacks/cpu_work.h"

#include <stdlib.h>

#include "base/shorten.h"
#include "base/text.h"
#include "query/stacks/stack_reader.h"

struct sum {
	double ns, overhead_ns;
	int64_t samples;
};

struct sums {
	struct map index;
	VEC(struct sum) list;
};

enum group {
	OF_THREAD,
	OF_USEFUL,
	OF_OVERHEAD,
	OF_SITE
};

static struct sum *sum_for(struct sums *sums, enum group group, uint32_t id)
{
	struct map_slot *slot = map_insert(&sums->index, pair_key(group, id));
	if (slot && !slot->number && VEC_PUSH(&sums->list, (struct sum){ 0 }))
		slot->number = sums->list.count;
	return slot && slot->number ? &sums->list.items[slot->number - 1] : NULL;
}

static bool add(struct sums *sums, enum group group, uint32_t id,
		const struct weighed_stack *weighed, bool is_overhead)
{
	struct sum *sum = sum_for(sums, group, id);
	if (sum) {
		sum->ns += weighed->weight;
		sum->overhead_ns += is_overhead ? weighed->weight : 0;
		sum->samples += weighed->samples;
	}
	return sum != NULL;
}

/* A user cannot sample the kernel, where sched_yield spends its time; so a thread that spins for
 * over a quarter of its own code is taken to spin as much there. */
static bool add_stack(struct frames *frames, struct sums *sums, const struct weighed_stack *weighed,
		      struct work *work)
{
	uint32_t thread = weighed->thread ? weighed->thread->def.id : 0;
	work->cpu_ns += weighed->weight;
	if (weighed->stack == UNSAMPLED_STACK) {
		const struct sum *sum = sum_for(sums, OF_THREAD, thread);
		work->overhead_ns += sum && sum->overhead_ns > sum->ns / 4
					     ? weighed->weight * sum->overhead_ns / sum->ns
					     : 0;
		return sum != NULL;
	}
	if (!frames_expand(frames, weighed->stack))
		return false;
	const struct site *overhead = frames_overhead(frames);
	work->sampled_overhead_ns += overhead ? weighed->weight : 0;
	return add(sums, OF_THREAD, thread, weighed, overhead) &&
	       add(sums, overhead ? OF_OVERHEAD : OF_USEFUL,
		   (overhead ? overhead : frames->stack.items)->function, weighed, overhead) &&
	       (!overhead || overhead == VEC_LAST(&frames->stack) ||
		add(sums, OF_SITE, overhead[1].function, weighed, true));
}

static struct leader leader_of(const struct frames *frames, const struct sums *sums,
			       enum group group)
{
	struct leader leader = { "", 0, 0 };
	struct buffer brief = { 0 };
	MAP_EACH(slot, &sums->index) {
		const struct sum *sum =
			slot->key >> 32 == group ? &sums->list.items[slot->number - 1] : NULL;
		const char *name = sum ? frames->functions.items[(uint32_t)slot->key].symbol : NULL;
		if (!sum || sum->ns <= leader.ns || name[0] == '[')
			continue;
		leader = (struct leader){ "", sum->ns, sum->samples };
		buffer_truncate(&brief, 0);
		shorten_name(&brief, name, 60);
		text_copy(leader.name, sizeof(leader.name), buffer_text(&brief));
	}
	buffer_free(&brief);
	return leader;
}

int work_measure(const struct store *store, const struct query *query, struct work *work)
{
	struct query on_cpu = query_on_cpu(query);
	struct frames frames = { store, &on_cpu, EFFORT_CHEAP, .has_jit = false };
	struct profile profile = { 0 };
	struct sums sums = { 0 };
	int err = frames_gather(&frames, &profile, true, true);
	*work = (struct work){ .event = profile.is_clock ? profile.event : NULL };
	VEC_EACH(weighed, &profile.stacks)
		if (!err && work->event && !add_stack(&frames, &sums, weighed, work))
			err = -ENOMEM;
	if (!err) {
		work->overhead_ns += work->sampled_overhead_ns;
		work->useful = leader_of(&frames, &sums, OF_USEFUL);
		work->overhead = leader_of(&frames, &sums, OF_OVERHEAD);
		text_copy(work->overhead_site, sizeof(work->overhead_site),
			  leader_of(&frames, &sums, OF_SITE).name);
	}
	map_free(&sums.index);
	VEC_FREE(&sums.list);
	profile_free(&profile);
	frames_free(&frames);
	return err;
}
