/* Each CPU gets a dummy event, whose enabled time stops growing when the CPU's events die. */
#include "perf/sampling/hotplug.h"

#include "base/system.h"
#include "perf/events/attributes.h"

#define CHECK_PERIOD_NS (250 * MS)

struct watched_cpu {
	int fd;
	uint64_t enabled_ns;
	int64_t seen_ns; /* when the event was last alive, or else when the CPU was last offline */
	int64_t checked_ns;
};

struct hotplug {
	const id_list *cpus;
	struct watched_cpu watched[];
};

static struct watched_cpu watch(int cpu, int64_t now_ns)
{
	struct perf_event_attr attr = attr_dummy();
	attr.disabled = 0;
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED;
	return (struct watched_cpu){ attr_open(&attr, -1, cpu), 0, now_ns, now_ns };
}

struct hotplug *hotplug_new(const id_list *cpus)
{
	struct hotplug *hotplug =
		malloc(sizeof(*hotplug) + cpus->count * sizeof(struct watched_cpu));
	if (!hotplug)
		return NULL;
	hotplug->cpus = cpus;
	for (size_t i = 0; i < cpus->count; i++)
		hotplug->watched[i] = watch(cpus->items[i], clock_now_ns());
	return hotplug;
}

void hotplug_free(struct hotplug *hotplug)
{
	for (size_t i = 0; hotplug && i < hotplug->cpus->count; i++)
		file_close(&hotplug->watched[i].fd);
	free(hotplug);
}

int64_t hotplug_check(struct hotplug *hotplug, size_t cpu_index, int64_t now_ns)
{
	struct watched_cpu *cpu = &hotplug->watched[cpu_index];
	if (now_ns - cpu->checked_ns < CHECK_PERIOD_NS)
		return 0;
	cpu->checked_ns = now_ns;
	struct {
		uint64_t count, enabled_ns;
	} now;
	if (cpu->fd >= 0 && read(cpu->fd, &now, sizeof(now)) == sizeof(now) &&
	    now.enabled_ns != cpu->enabled_ns) {
		cpu->seen_ns =
			MIN(cpu->seen_ns + (int64_t)(now.enabled_ns - cpu->enabled_ns), now_ns);
		cpu->enabled_ns = now.enabled_ns;
		return 0;
	}
	int64_t dead_since_ns = cpu->seen_ns;
	file_close(&cpu->fd);
	*cpu = watch(hotplug->cpus->items[cpu_index], now_ns);
	return cpu->fd >= 0 ? dead_since_ns : 0;
}
