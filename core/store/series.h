/*
 * The rows of one track in time order, in blocks that carry running totals, so that a question
 * about a range costs two searches and two part blocks. Ranges are half-open. The last step is
 * taken to last as long as the range, so clip ranges to the store's end.
 */
#ifndef STORE_SERIES_H
#define STORE_SERIES_H

#include "store/batch.h"
#include "store/pool.h"

#define BLOCK_ROWS 256

struct totals {
	int64_t ns[STATE_COUNT];    /* steps only */
	int64_t count[STATE_COUNT]; /* points, or steps that begin */
	int64_t truncated;
	double sum; /* of a point's value, or of a step's value times its nanoseconds */
};

struct block {
	struct row *rows;
	char *annotations; /* the packed lists of the rows with ROW_ANNOTATED, in their order */
	uint16_t count, capacity;
	uint32_t annotation_bytes;
	int64_t first_ns;
	struct totals before;
	double min, max; /* set when the block is full */
};

/* Rows with the same stack, CPU and state, added up. */
struct tally {
	uint32_t stack;
	int16_t cpu;
	uint8_t state;
	int64_t count;
	double weight; /* the points' values, or the steps' nanoseconds */
};

/* The tallies of a stretch of several blocks. */
struct digest {
	int64_t from_ns, to_ns;
	struct tally *tallies;
	size_t count;
};

struct series {
	struct pool *pool;
	bool steps;
	VEC(struct block) blocks;
	VEC(struct digest) digests;
	int64_t undigested_ns;
	uint32_t undigested_blocks;
};

/* A position in a series. `row` is NULL when there is none. */
struct cursor {
	const struct series *series;
	const struct row *row;
	size_t block;
};

/* `list` is the row's packed list of annotations, or NULL. */
int series_append(struct series *series, const struct row *row, const char *list);
/* Returns the packed list of a row that points into the series, or NULL if the row has none. */
const char *series_annotations(const struct series *series, const struct row *row);
/* Frees the rows that ended before a time. */
void series_trim(struct series *series, int64_t before_ns);
void series_free(struct series *series);

/* The last row at or before a time. */
struct cursor series_at(const struct series *series, int64_t time_ns);
/* The first row that matters from a time on: the step then in force, or the next point. */
struct cursor series_from(const struct series *series, int64_t time_ns);
void cursor_next(struct cursor *cursor);
void cursor_previous(struct cursor *cursor);
/* When the next row begins, or FOREVER. */
int64_t cursor_end_ns(const struct cursor *cursor);

struct totals series_totals(const struct series *series, int64_t from_ns, int64_t to_ns);
/* The extremes of the values in a range; NaN if it has none. */
void series_extremes(const struct series *series, int64_t from_ns, int64_t to_ns, double *min,
		     double *max);

/* The time in any state but STATE_NONE. */
static inline int64_t totals_known_ns(const struct totals *totals)
{
	int64_t known_ns = 0;
	for (int state = 0; state < STATE_NONE; state++)
		known_ns += totals->ns[state];
	return known_ns;
}

#endif
