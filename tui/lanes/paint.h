/* Chooses what each cell of a lane shows, without drawing it. [holds the read lock] */
#pragma once

#include "base/units.h"
#include "tui/lanes/lane.h"
#include "tui/state/viewport.h"

struct paint {
	const char *unicode, *ascii; /* If these are NULL, the cell is blank. */
	unsigned style;
	const char *label; /* A text that starts in this cell, or NULL. */
	int label_width;   /* How many cells the label may take. */
	/* The label is a function's name, which is shortened if it does not fit. */
	bool is_function;
};

/* Fills in one cell for each column. A group's cells stay blank unless `members_are_hidden`. */
void lane_paint(const struct store *store, const struct viewport *view, const struct lane *lane,
		bool members_are_hidden, struct paint *cells);
/* Returns the figure at the right of a lane, which describes the selected time. */
struct label lane_figure(const struct store *store, const struct viewport *view,
			 const struct lane *lane);
unsigned thread_colour(const struct task *thread);
