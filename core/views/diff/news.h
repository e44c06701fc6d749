/* Says in a few sentences what changed the most between two runs, or two ranges of one run. */
#pragma once

#include "views/diff/diff.h"

/* The first row is about the whole of the sampled event, which normally is the CPU time. */
struct news_row {
	const char *kind; /* "total", "length", "function", "wait" or "lock" */
	const char *name;
	int64_t before, after; /* unknown if a side has no samples */
	double change_pct;
	int64_t noise;
	const char *text;
};

/* Fills a zeroed table, which the caller frees. It takes each store's lock itself. */
int news_run(const struct query *query, struct side before, struct side after, struct table *table);
