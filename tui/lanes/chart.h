/* A thread's samples as a flame chart, with one call stack for each column of the screen. */
#pragma once

#include "store/store.h"
#include "symbols/sources.h"
#include "tui/state/viewport.h"

enum chart_frames {
	CHART_ALL,
	CHART_MANAGED,
	CHART_NATIVE
};

struct chart {
	int depth, columns;
	/* Row 0 has the running functions, and row N those at depth N. NULL is an empty cell. */
	const char *names[];
};

/* Returns NULL if memory ran out. The caller frees the chart with free(). [holds the read lock] */
struct chart *chart_new(const struct store *store, struct sources *sources,
			const struct viewport *view, const struct track *track,
			enum chart_frames frames);
/* Returns the function in a cell, or NULL. The chart may be NULL. */
const char *chart_name(const struct chart *chart, int row, int column);
