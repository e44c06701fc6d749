#include "perf/events/generic.h"

#include <linux/perf_event.h>

#include "base/text.h"

/* In each list, an event's place is its number. Spaces separate the names of one event. */
static const char *const hardware[] = { "cycles cpu-cycles",
					"instructions",
					"cache-references",
					"cache-misses",
					"branches branch-instructions",
					"branch-misses",
					"bus-cycles",
					"stalled-cycles-frontend idle-cycles-frontend",
					"stalled-cycles-backend idle-cycles-backend",
					"ref-cycles",
					NULL };
static const char *const software[] = { "cpu-clock",
					"task-clock",
					"page-faults faults",
					"context-switches cs",
					"cpu-migrations migrations",
					"minor-faults",
					"major-faults",
					NULL };
static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC",  "dTLB",
				      "iTLB",      "branch",    "node", NULL };
static const char *const accesses[] = { "loads", "stores", "prefetches", NULL };
static const char *const misses[] = { "load-misses", "store-misses", "prefetch-misses", NULL };

static bool find(const char *const *list, const char *name, uint64_t *number)
{
	for (*number = 0; list[*number]; ++*number)
		if (text_list_has(list[*number], " ", name))
			return true;
	return false;
}

static bool find_cache_event(const char *name, uint64_t *config)
{
	for (uint64_t cache = 0, operation; caches[cache]; cache++) {
		size_t length = strlen(caches[cache]);
		if (!text_starts_with(name, caches[cache]) || name[length] != '-')
			continue;
		bool is_miss = find(misses, name + length + 1, &operation);
		if (is_miss || find(accesses, name + length + 1, &operation)) {
			*config = cache | operation << 8 | (uint64_t)is_miss << 16;
			return true;
		}
	}
	return false;
}

bool generic_event_find(const char *name, uint32_t *type, uint64_t *config)
{
	*type = find(hardware, name, config)     ? PERF_TYPE_HARDWARE
		: find(software, name, config)   ? PERF_TYPE_SOFTWARE
		: find_cache_event(name, config) ? PERF_TYPE_HW_CACHE
						 : PERF_TYPE_MAX;
	return *type != PERF_TYPE_MAX;
}
