/* Finds what limits the CPU, where the counts of hardware events leave no doubt. */
#include "views/counters/counts.h"
#include "views/findings/rule.h"

#define LEAST_NS (20 * MS)
#define LOW_IPC 1.0

/*
 * The first sign whose metric reaches its limit is reported. A metric that is not part of the
 * top-down split counts only if the CPU also runs few instructions per cycle (IPC).
 */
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
	/* A high miss rate does not matter if the cache is hardly used. */
	return value_of(counts, sign->metric) >= sign->least &&
	       (!sign->needs_low_ipc || value_of(counts, "instructions per cycle") < LOW_IPC) &&
	       (strcmp(sign->metric, "cache miss rate") != 0 ||
		value_of(counts, "cache misses per 1000 instructions") >= 5);
}

void rule_hardware(struct findings *findings)
{
	struct query whole = *findings->query;
	SCOPED(counts_free) struct counts counts = { 0 };
	SCOPED(table_free) struct table notes = { 0 };
	whole.per_thread = whole.per_cpu = false;
	counts_gather(findings->store, &whole, &counts, &notes);
	/* If there is a note, the counts are not those of the threads that were asked for. */
	if ((findings->table->failed |= table_failed(&notes)) || notes.notes.count ||
	    !counts.places.count || counts.places.items[0].enabled_ns < LEAST_NS)
		return;
	const struct sign *sign = signs;
	while (!holds(&counts, sign))
		if (++sign == signs + COUNT_OF(signs))
			return;

	double share_pct = fmin(value_of(&counts, sign->metric), 100);
	double ipc = value_of(&counts, "instructions per cycle");
	SAY(findings, "The CPU %s: %.0f%% of %s", sign->cause, share_pct, sign->of_what);
	if (!isnan(ipc))
		SAY(findings, ", at %.2f instructions per cycle", ipc);
	SAY(findings, "; %s", sign->advice);
	finding_add(findings, "hardware", (struct share){ share_pct, sign->of_what, share_pct },
		    &view_counters, NULL);
}
