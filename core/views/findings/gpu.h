/* For findings.c: how busy a GPU was, and what the threads did while it had nothing to do. */
#ifndef VIEWS_FINDINGS_GPU_H
#define VIEWS_FINDINGS_GPU_H

#include "query/query.h"

struct gpu_load {
	double known_ns, mean_pct;
	double own_pct; /* the target's use; NaN if it is not known */
	double busy_ns, idle_ns;
	int64_t idle_from_ns, idle_to_ns; /* the longest such stretch */
};

struct gpu_load gpu_load_measure(const struct store *store, const struct query *query,
				 const struct track *track);
/* Appends a clause on the longest idle stretch, or without a load on the range. [holds the read
 * lock] */
int gpu_load_explain(const struct store *store, const struct query *query,
		     const struct gpu_load *load, struct buffer *out);

#endif
