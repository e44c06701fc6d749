#include "base/frames/jank.h"

#define FEWEST_RECENT 5
/* A frame is janky if it takes at least twice the recent median, and at least this much longer. */
#define LEAST_JANK_NS (8 * MS)

static int by_size(const void *left, const void *right)
{
	return ORDER(*(const int64_t *)left, *(const int64_t *)right);
}

bool jank_judge(struct recent_frames *recent, int64_t ns)
{
	struct recent_frames sorted = *recent;
	size_t count = MIN(recent->count, RECENT_FRAMES);
	recent->ns[recent->count++ % RECENT_FRAMES] = ns;
	if (ns < LEAST_JANK_NS || count < FEWEST_RECENT)
		return false;
	qsort(sorted.ns, count, sizeof(*sorted.ns), by_size);
	return ns >= 2 * sorted.ns[count / 2] && ns >= sorted.ns[count / 2] + LEAST_JANK_NS;
}
