/* Reads the rows of several tracks in one time order. [holds the read lock] */
#pragma once

#include "query/query.h"
#include "query/table.h"

/* The position in one of the tracks. */
struct merged_row {
	const struct track *track;
	struct cursor at;
	int64_t time_ns;   /* of the row at the cursor */
	enum state before; /* the state of the track's previous row in the range, or STATE_NONE */
};

/* A binary heap of positions. A zeroed one is empty. Free it with VEC_FREE. */
typedef VEC(struct merged_row) track_merge;

/*
 * Starts at the step that is in force at the start of the range, or at the first row of the query's
 * page. Returns false if memory ran out.
 */
bool track_merge_add(track_merge *merge, const struct track *track, const struct query *query);
/* The earliest row. NULL at the end of the range, or if the query was cancelled. */
const struct merged_row *track_merge_first(const track_merge *merge, const struct query *query);
void track_merge_advance(track_merge *merge);

/*
 * Calls `add_row` for each row, until the table holds a page if the query asks for pages. Frees the
 * merge.
 */
void track_merge_fill(track_merge *merge, const struct store *store, const struct query *query,
		      void (*add_row)(const struct store *store, const struct query *query,
				      const struct merged_row *row, struct table *table),
		      struct table *table);
