#include "perf/events/thinning.h"

#include "base/vec.h"

/* The period is chosen again after this many samples, or after this much time. */
#define ENOUGH_SAMPLES 50
#define ENOUGH_ENABLED_NS (250 * MS)

/* A prime does not fall in step with a program's cycle of waits. */
static const uint32_t periods[] = { 1, 5, 11, 23, 47, 97, 197, 397, 797, 1597, 3203 };

uint32_t thinning_period(const struct thinning *thinning)
{
	return periods[thinning->level];
}

void thinning_set_enabled(struct thinning *thinning, bool is_enabled, int64_t now_ns)
{
	thinning->enabled_ns += thinning->is_enabled ? now_ns - thinning->timed_until_ns : 0;
	thinning->timed_until_ns = now_ns;
	thinning->is_enabled = is_enabled;
}

void thinning_update(struct thinning *thinning, double most_per_second, int64_t delivered_ns)
{
	/* Wait until the records have caught up with the time that has been counted. */
	if (delivered_ns < thinning->timed_until_ns)
		return;
	thinning_set_enabled(thinning, thinning->is_enabled, delivered_ns);
	double period = thinning_period(thinning);
	if (thinning->occurrences / period < ENOUGH_SAMPLES &&
	    thinning->enabled_ns < ENOUGH_ENABLED_NS)
		return;
	double allowed = most_per_second * (double)thinning->enabled_ns / (double)SECOND;
	double wanted = thinning->occurrences / fmax(allowed, 1);
	if (wanted > period || 3 * wanted < period)
		thinning->level = BISECT(i, COUNT_OF(periods) - 1, periods[i] < wanted);
	thinning->occurrences = 0;
	thinning->enabled_ns = 0;
}
