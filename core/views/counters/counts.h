/* The counted events of a range, added up: over the target, or by thread and CPU. */
#ifndef VIEWS_COUNTERS_COUNTS_H
#define VIEWS_COUNTERS_COUNTS_H

#include "query/query.h"

struct event_sum {
	double count, missed_ns;
	bool is_known;
};

struct count_place {
	const struct task *thread; /* NULL for all */
	int cpu;                   /* -1 for all */
	double enabled_ns;
	size_t first; /* of its sums, one for each event */
};

struct counts {
	const struct query *query;
	VEC(const struct track *) events;  /* over the whole target, counted or refused */
	VEC(const struct track *) metrics; /* with formulas */
	VEC(struct count_place) places;
	VEC(struct event_sum) sums;
	double collected_ns;
	bool by_thread, by_cpu;
};

/* Zero it first, and free it in every case. Notes the filters that it cannot apply. */
int counts_gather(const struct store *store, const struct query *query, struct counts *counts,
		  struct table *table);
void counts_free(struct counts *counts);
/* NaN if an event of it is not known. Sets `is_scaled` if one is an estimate. */
double counts_evaluate(const struct counts *counts, const struct count_place *place,
		       const struct track *metric, bool *is_scaled);
const char *metric_formula(const struct track *metric);
bool metric_is_top_down(const struct store *store, const struct track *metric);

/* bottleneck.c: words a clear limit in the hardware, and returns its share; or 0. */
double bottleneck_find(const struct store *store, const struct query *query, struct buffer *text);

#endif
