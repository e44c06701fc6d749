/*
 * An event on a whole CPU dies when that CPU goes offline, also for a suspend, and nothing reports
 * it. So each CPU has a sentinel, whose time stops with them. Events on threads live on.
 */
#include <stdlib.h>
#include <unistd.h>

#include "base/system.h"
#include "perf/sampling/source.h"

#define CHECK_PERIOD_NS (250 * MS)

static int open_sentinel(int cpu)
{
	struct perf_event_attr attr = attr_dummy();
	attr.disabled = 0;
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED;
	return attr_open(&attr, -1, cpu);
}

void hotplug_watch(struct perf *perf)
{
	if (perf->sentinels ||
	    !(perf->sentinels = calloc(perf->cpus.count, sizeof(*perf->sentinels))))
		return;
	for (size_t i = 0; i < perf->cpus.count; i++)
		perf->sentinels[i] = (struct sentinel){ .fd = open_sentinel(perf->cpus.items[i]),
							.seen_ns = clock_now_ns() };
	perf->hotplug_ns = clock_now_ns() + CHECK_PERIOD_NS;
}

static bool is_alive(struct sentinel *sentinel, int64_t now_ns)
{
	uint64_t values[2];
	if (sentinel->fd < 0 || read(sentinel->fd, values, sizeof(values)) != sizeof(values) ||
	    values[1] == sentinel->enabled_ns)
		return false;
	sentinel->seen_ns =
		MIN(sentinel->seen_ns + (int64_t)(values[1] - sentinel->enabled_ns), now_ns);
	sentinel->enabled_ns = values[1];
	return true;
}

static void revive(struct perf *perf, size_t cpu_index, int64_t from_ns)
{
	VEC_EACH(event, &perf->events)
		if (!(*event)->traced)
			event_reopen_on_cpu(perf, *event, cpu_index);
	counting_reopen_on_cpu(perf, perf->cpus.items[cpu_index]);
	perf->tasks_stale |= perf->reach == REACH_CPUS;
	for (enum stream stream = 0; perf->reach == REACH_CPUS && stream < STREAM_COUNT; stream++)
		loss_blind(perf, perf_slot(perf, stream, cpu_index), from_ns, clock_now_ns());
	perf_note(
		perf, NULL,
		"CPU %d came online during the run, and up to half a second of its %s is missing.",
		perf->cpus.items[cpu_index], perf->reach == REACH_CPUS ? "work" : "wake-ups");
}

void hotplug_check(struct perf *perf, int64_t now_ns)
{
	if (!perf->sentinels || now_ns < perf->hotplug_ns)
		return;
	perf->hotplug_ns = now_ns + CHECK_PERIOD_NS;
	for (size_t i = 0; i < perf->cpus.count; i++) {
		struct sentinel *sentinel = &perf->sentinels[i];
		if (is_alive(sentinel, now_ns))
			continue;
		int64_t from_ns = sentinel->seen_ns;
		file_close(&sentinel->fd);
		*sentinel = (struct sentinel){ .fd = open_sentinel(perf->cpus.items[i]),
					       .seen_ns = now_ns };
		if (sentinel->fd >= 0)
			revive(perf, i, from_ns);
	}
}

void hotplug_free(struct perf *perf)
{
	for (size_t i = 0; perf->sentinels && i < perf->cpus.count; i++)
		file_close(&perf->sentinels[i].fd);
	free(perf->sentinels);
}
