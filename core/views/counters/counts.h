/*
 * Adds up the counted events of a range, for the views stat and metrics: over the whole target, or
 * by thread and by CPU. [holds the read lock]
 */
#pragma once

#include <lanetop/counts.h>

#include "views/views.h"

struct event_sum {
	double count;
	double missed_ns; /* the time in which the event had no hardware counter */
	bool is_known;
};

/* A thread, a CPU, or a thread on one CPU, for which events are added up. */
struct count_place {
	const struct task *thread; /* NULL for all threads */
	int cpu;                   /* -1 for all CPUs */
	double enabled_ns;
	size_t first; /* the index of the first of its sums; it has one for each event */
};

struct counts {
	const struct query *query;
	VEC(const struct track *) events; /* one track for each event, whether counted or refused */
	VEC(const struct track *) metrics; /* the tracks that have formulas */
	GROUPS(struct count_place) places;
	VEC(struct event_sum) sums;
	double collected_ns;
};

/* The first member, called `place`, of the rows of both views. */
struct place_cells {
	struct task_cells task;
	int64_t cpu;
};

/*
 * Fills a zeroed struct, which the caller frees even after a failure. The table gets the columns of
 * the place, as far as the query asks for them, and a note on each filter that cannot be applied.
 */
void counts_gather(const struct store *store, const struct query *query, struct counts *counts,
		   struct table *table);
void counts_free(struct counts *counts);
struct place_cells place_cells(const struct count_place *place);

/* Returns NaN if an event in the formula is not known. Sets `is_scaled` if one is an estimate. */
double counts_evaluate(const struct counts *counts, const struct count_place *place,
		       const struct track *metric, bool *is_scaled);
const char *metric_formula(const struct track *metric);
