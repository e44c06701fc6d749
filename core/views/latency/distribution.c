/*
 * A percentile is the length of a real instance: the shortest that so many percent do not exceed.
 */
#include "views/latency/distribution.h"

bool distribution_add(struct distribution *distribution, const struct instance *instance)
{
	if (!distribution->lengths_ns.count ||
	    instance->duration_ns > distribution->longest.duration_ns)
		distribution->longest = *instance;
	distribution->total_ns += instance->is_inside_itself ? 0 : instance->duration_ns;
	return VEC_PUSH(&distribution->lengths_ns, instance->duration_ns);
}

static int by_value(const void *left, const void *right)
{
	return ORDER(*(const int64_t *)left, *(const int64_t *)right);
}

static int64_t percentile(const struct distribution *distribution, size_t percent)
{
	size_t count = distribution->lengths_ns.count;
	return count ? distribution->lengths_ns.items[count - 1 - count * (100 - percent) / 100]
		     : UNKNOWN;
}

struct time_cells distribution_finish(struct distribution *distribution)
{
	VEC_SORT(&distribution->lengths_ns, by_value);
	struct time_cells cells = { (int64_t)distribution->lengths_ns.count,
				    distribution->total_ns,
				    percentile(distribution, 50),
				    percentile(distribution, 90),
				    percentile(distribution, 99),
				    percentile(distribution, 100) };
	VEC_FREE(&distribution->lengths_ns);
	return cells;
}
