/*
 * A store of only some stretches of a run, put end to end, so that every view can be asked about
 * them. It borrows its names and stacks. [holds the read lock]
 */
#ifndef QUERY_SPLICE_H
#define QUERY_SPLICE_H

#include "query/query.h"

struct stretch {
	int64_t from_ns, to_ns;
	int64_t spliced_ns; /* where it starts in the new store */
};

/* Add the stretches to a zeroed one, in any order. Free it in every case. */
struct splice {
	VEC(struct stretch) stretches;
	struct store *store;
	struct query query; /* the same question, of all that store */
};

int splice_make(struct splice *splice, const struct store *store, const struct query *query);
/* Of the slices that the query's filter names. Says so in the table's notes. */
int splice_make_of_markers(struct splice *splice, const struct store *store,
			   const struct query *query, struct table *table);
/* Moves the moments of a table from the new store's time to the run's. */
void splice_restore_moments(const struct splice *splice, struct table *table);
void splice_free(struct splice *splice);

#endif
