/*
 * Makes a store that holds only some stretches of a run, put end to end, so that every view can be
 * asked about just those stretches. The new store borrows the strings and stacks of the real one,
 * so the lock must be held for as long as it is used. [holds the read lock]
 */
#pragma once

#include "query/query.h"
#include "query/table.h"

struct stretch {
	int64_t from_ns, to_ns;
	int64_t spliced_ns; /* where it starts in the new store */
};

/* Add the stretches to a zeroed splice, in any order. Free it even after a failure. */
struct splice {
	VEC(struct stretch) stretches;
	struct store *store;
	struct query query; /* the same question, about the whole of the new store */
};

/* Returns false if memory ran out. */
bool splice_make(struct splice *splice, const struct store *store, const struct query *query);
/*
 * Takes as its stretches the slices that the filter's marker names, and says so in a note.
 * A splice that has been made for the same question is used again.
 */
void splice_make_of_markers(struct splice *splice, const struct store *store,
			    const struct query *query, struct table *table);
/* Converts the moments in a table from the new store's time back to the run's. */
void splice_restore_moments(const struct splice *splice, struct table *table);
void splice_free(struct splice *splice);
