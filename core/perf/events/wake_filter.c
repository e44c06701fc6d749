#include "perf/events/wake_filter.h"

#include <sched.h>

/* A thread is left out once it has been woken this often within one window. */
#define MANY_WAKE_UPS 300
#define WINDOW_NS (500 * MS)
/* A change opens the event again on every CPU. */
#define SHORTEST_LIFE_NS (300 * MS)

void wake_filter_free(struct wake_filter *filter)
{
	map_free(&filter->wake_ups);
}

void wake_filter_count(struct wake_filter *filter, int32_t tid)
{
	struct map_slot *slot = map_insert(&filter->wake_ups, (uint32_t)tid);
	if (slot)
		slot->number++;
}

/*
 * A thread may be left out only if it cannot become part of the target. That rules out cgroups and
 * apps as targets. It also rules out a thread that has ended, since its id can be used again.
 * Outside the root PID namespace, the tracepoint's ids differ from ours.
 */
static bool may_leave_out(const struct target *target, int32_t tid)
{
	return target->in_root_namespace && target->scope == SCOPE_TREE && !target->app.package &&
	       tid > 0 && !target_thread(target, tid) && sched_getscheduler(tid) >= 0;
}

static bool has_thread(const struct wake_filter *filter, int32_t tid)
{
	for (size_t i = 0; i < filter->count; i++)
		if (filter->tids[i] == tid)
			return true;
	return false;
}

void wake_filter_update(struct wake_filter *filter, const struct target *target, int64_t now_ns)
{
	size_t before = filter->count;
	filter->count = 0;
	for (size_t i = 0; i < before; i++)
		if (may_leave_out(target, filter->tids[i]))
			filter->tids[filter->count++] = filter->tids[i];
	filter->version += filter->count < before;

	if (now_ns - filter->changed_ns < SHORTEST_LIFE_NS)
		return;
	MAP_EACH(slot, &filter->wake_ups) {
		int32_t tid = (int32_t)slot->key;
		if (slot->number < MANY_WAKE_UPS || filter->count == MOST_FILTERED_THREADS ||
		    has_thread(filter, tid) || !may_leave_out(target, tid))
			continue;
		filter->tids[filter->count++] = tid;
		filter->version++;
		filter->changed_ns = now_ns;
	}
	if (now_ns - filter->counted_ns >= WINDOW_NS) {
		map_free(&filter->wake_ups);
		filter->counted_ns = now_ns;
	}
}

void wake_filter_format(const struct wake_filter *filter, char text[WAKE_FILTER_TEXT_BYTES])
{
	size_t length = 0;
	text[0] = '\0';
	for (size_t i = 0; i < filter->count; i++)
		length += (size_t)snprintf(text + length, WAKE_FILTER_TEXT_BYTES - length,
					   "%spid!=%d", i ? "&&" : "", filter->tids[i]);
}
