/* Names what limits the CPU, where the counts leave no doubt. */
#include <math.h>
#include <string.h>

#include "views/counters/counts.h"

#define LEAST_NS (20 * MS)
#define LOW_IPC 1.0

/* The first that holds is told. Those below the top-down split also need a low IPC. */
static const struct sign {
	const char *metric;
	double least;
	bool needs_low_ipc;
	const char *cause, *of_what, *advice;
} signs[] = {
	{ "back-end bound", 50, false, "waits for data or for its execution units",
	  "its slots are back-end bound", "--preset memory shows where caches miss" },
	{ "bad speculation", 25, false, "throws work away", "its slots go to bad speculation",
	  "-e branch-misses shows where" },
	{ "front-end bound", 40, false, "waits for instructions", "its slots are front-end bound",
	  "-e L1-icache-load-misses,iTLB-load-misses shows where" },
	{ "branch miss rate", 10, true, "throws work away", "branches are mispredicted",
	  "-e branch-misses shows where" },
	{ "back-end stalls", 60, true, "waits for data or for its execution units",
	  "its cycles stall in the back end", "--preset memory shows where caches miss" },
	{ "front-end stalls", 50, true, "waits for instructions",
	  "its cycles stall in the front end",
	  "-e L1-icache-load-misses,iTLB-load-misses shows where" },
	{ "cache miss rate", 30, true, "waits for memory", "cache accesses miss",
	  "--preset memory shows where" },
};

static double value_of(const struct counts *counts, const char *name)
{
	VEC_EACH(metric, &counts->metrics)
		if (strcmp((*metric)->name, name) == 0)
			return counts_evaluate(counts, counts->places.items, *metric,
					       &(bool){ false });
	return NAN;
}

static bool holds(const struct counts *counts, const struct sign *sign)
{
	/* A cache that is hardly used may miss as often as it likes. */
	return value_of(counts, sign->metric) >= sign->least &&
	       (!sign->needs_low_ipc || value_of(counts, "instructions per cycle") < LOW_IPC) &&
	       (strcmp(sign->metric, "cache miss rate") != 0 ||
		value_of(counts, "cache misses per 1000 instructions") >= 5);
}

double bottleneck_find(const struct store *store, const struct query *query, struct buffer *text)
{
	struct query whole = *query;
	struct counts counts = { 0 };
	struct table notes = { 0 };
	const struct sign *found = NULL;
	whole.per_thread = whole.per_cpu = false;
	/* With a note, the counts are not those of the threads that were asked for. */
	if (counts_gather(store, &whole, &counts, &notes) == 0 && !notes.notes.count &&
	    counts.places.count && counts.places.items[0].enabled_ns >= LEAST_NS)
		for (size_t i = 0; !found && i < COUNT_OF(signs); i++)
			found = holds(&counts, &signs[i]) ? &signs[i] : NULL;
	double share_pct = found ? fmin(value_of(&counts, found->metric), 100) : 0;
	if (found) {
		double ipc = value_of(&counts, "instructions per cycle");
		buffer_printf(text, "The CPU %s: %.0f%% of %s", found->cause, share_pct,
			      found->of_what);
		if (!isnan(ipc))
			buffer_printf(text, ", at %.2f instructions per cycle", ipc);
		buffer_printf(text, "; %s", found->advice);
	}
	counts_free(&counts);
	table_free(&notes);
	return share_pct;
}
