/* What changed between two tables of one view: of two recordings, or of two ranges. */
#ifndef VIEWS_DIFF_DIFF_H
#define VIEWS_DIFF_DIFF_H

#include "query/query.h"

struct side {
	const struct store *store;
	int64_t from_ns, to_ns;
};

/* The views that can be compared. Ends with NULL. */
extern const struct view *const diff_views[];

bool diff_can_compare(const struct view *view);

/*
 * Fills a zeroed table, which the caller frees. Rows are ranked by the size of the change, or
 * with by_share by the change in share. [holds the read locks]
 */
int diff_run(const struct view *view, const struct query *query, struct side before,
	     struct side after, bool by_share, struct table *table);

#endif
