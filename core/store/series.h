/*
 * A series holds the rows of one track in time order. The rows lie in blocks, and each block
 * carries the running totals of everything before it. So the totals of a range cost two binary
 * searches and a scan of two partial blocks.
 *
 * A range includes its start and excludes its end. The last step counts as lasting to the end of
 * any range, so clip ranges to the store's end.
 */
#pragma once

#include "store/batch.h"
#include "store/pool.h"

#define BLOCK_ROWS 256

struct totals {
	int64_t ns[STATE_COUNT];    /* the time in each state; only steps have any */
	int64_t count[STATE_COUNT]; /* the points, or the steps that begin a slice */
	int64_t truncated;
	double sum; /* the sum of the points' values, or of each step's value times its duration */
};

struct block {
	struct row *rows;
	char *annotations; /* the packed lists of the rows with ROW_ANNOTATED, in their order */
	uint16_t count, capacity;
	uint32_t annotation_bytes;
	int64_t first_ns;
	struct totals before;
	double min, max; /* of the values; they are set once the block is full */
};

/* The sum of the rows that have the same stack, CPU and state. */
struct tally {
	uint32_t stack;
	int16_t cpu;
	uint8_t state;
	int64_t count;
	double weight; /* the points' values, or the steps' nanoseconds */
};

/* The tallies of a stretch of several blocks. digest.h makes and reads them. */
struct digest {
	int64_t from_ns, to_ns;
	struct tally *tallies;
	size_t count;
};

struct series {
	struct pool *pool;
	bool steps;
	VEC(struct block) blocks;
	/*
	 * A copy of the last row, so that a query need not read the blocks of an idle track. Its
	 * flags are not kept up to date.
	 */
	struct row newest;
	VEC(struct digest) digests;
	int64_t undigested_ns;
	uint32_t undigested_blocks;
};

/* A position in a series. `row` is NULL if there is no row at the position. */
struct cursor {
	const struct series *series;
	const struct row *row;
	size_t block;
};

/*
 * Appends a copy of a row, in which `flags` replaces the row's own flags and an infinite value
 * becomes NaN. `list` is the row's packed list of annotations, or NULL.
 */
int series_append(struct series *series, const struct row *row, uint8_t flags, const char *list);
/* Returns the packed list of a row that points into the series, or NULL if the row has none. */
const char *series_annotations(const struct series *series, const struct row *row);
/* Frees the rows that ended before a time. */
void series_trim(struct series *series, int64_t before_ns);
void series_free(struct series *series);

/* Whether the series has rows, and all are earlier than this time. */
static inline bool series_ends_before(const struct series *series, int64_t time_ns)
{
	return series->blocks.count && series->newest.time_ns < time_ns;
}

/* Finds the last row at or before a time. */
struct cursor series_at(const struct series *series, int64_t time_ns);
/* Finds the first row that matters from a time on: the step then in force, or the next point. */
struct cursor series_from(const struct series *series, int64_t time_ns);
/*
 * Moves a cursor to where series_at would put it. That is faster if the cursor is a little earlier
 * in the same series. The cursor may be zeroed, or in another series.
 */
void cursor_seek(struct cursor *cursor, const struct series *series, int64_t time_ns);
void cursor_previous(struct cursor *cursor);

static inline void cursor_next(struct cursor *cursor)
{
	const struct block *block = &cursor->series->blocks.items[cursor->block];
	if (++cursor->row < block->rows + block->count)
		return;
	cursor->row = ++cursor->block < cursor->series->blocks.count ? block[1].rows : NULL;
	pool_note_read(cursor->series->pool);
}

/* Returns the time of the row after the cursor's, or FOREVER if there is none. */
static inline int64_t cursor_end_ns(const struct cursor *cursor)
{
	const struct block *block = &cursor->series->blocks.items[cursor->block];
	if (cursor->row + 1 < block->rows + block->count)
		return cursor->row[1].time_ns;
	return cursor->block + 1 < cursor->series->blocks.count ? block[1].first_ns : FOREVER;
}

struct totals series_totals(const struct series *series, int64_t from_ns, int64_t to_ns);
/* Finds the smallest and the largest value in a range. Both are NaN if the range has no values. */
void series_extremes(const struct series *series, int64_t from_ns, int64_t to_ns, double *min,
		     double *max);

/* Returns the time spent in all states other than STATE_NONE. */
static inline int64_t totals_known_ns(const struct totals *totals)
{
	int64_t known_ns = 0;
	for (int state = 0; state < STATE_NONE; state++)
		known_ns += totals->ns[state];
	return known_ns;
}
