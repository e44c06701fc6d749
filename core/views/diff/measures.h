/* For diff.c: a view's rows as things that can be matched by name, each with one figure. */
#ifndef VIEWS_DIFF_MEASURES_H
#define VIEWS_DIFF_MEASURES_H

#include "query/query.h"

#define MOST_KEYS KEY_COUNT

struct measure {
	char *keys[MOST_KEYS];
	uint64_t identity;
	uint64_t likeness; /* what is left of the identity after a rebuild; 0 if nothing is */
	double value;
	double share_pct; /* NaN if it is no part of a whole */
	double variance;  /* from sampling; NaN if it was not sampled */
};

struct measures {
	const char *view; /* the name of the comparison */
	struct column key_columns[MOST_KEYS];
	size_t key_count;
	enum column_type type;
	double absent; /* the value of what is not listed: 0, or NaN if that is not known */
	bool estimated;
	VEC(struct measure) list;
};

/* Rows with the same keys are added up. False if memory ran out. */
bool measures_from(const struct view *view, const struct query *query, const struct table *table,
		   struct measures *measures);
void measures_free(struct measures *measures);

#endif
