/*
 * Says what changed between two tables of one view: of two recordings, or of two ranges of one run.
 */
#pragma once

#include "views/diff/measures.h"

struct side {
	struct store *store;
	int64_t from_ns, to_ns;
};

struct diff_row {
	struct diff_key key;
	/* These are real numbers in a comparison of counters, and integers in the others. */
	union diff_value {
		int64_t integer;
		double real;
	} before, after, change;
	double change_pct, before_pct, after_pct, share_change;
	/* 1 if sampling alone could explain the change; unknown if nothing was sampled */
	int64_t noise;
};

/*
 * Fills a zeroed table, which the caller frees. Rows are ranked by the size of the change, or with
 * `by_share` by the change in share. Like query_run, it takes each store's lock itself.
 */
int diff_run(const struct view *view, const struct query *query, struct side before,
	     struct side after, bool by_share, struct table *table);
