/*
 * Says what changed between two tables of one view: of two recordings, or of two ranges of one run.
 */
#pragma once

#include "views/diff/row.h"

struct side {
	struct store *store;
	int64_t from_ns, to_ns;
};

/* What a range is compared with. Its store is NULL if there is nothing. */
struct baseline {
	struct side side;
	bool by_share;
};

/* Whether sampling alone could explain a change. */
bool diff_is_noise(double change, double variance);

/*
 * Fills a zeroed table, which the caller frees. Rows are ranked by the size of the change, or with
 * `by_share` by the change in share; a tree keeps its form. Like query_run, it takes each store's
 * lock itself.
 */
int diff_run(const struct view *view, const struct query *query, struct side before,
	     struct side after, bool by_share, struct table *table);
