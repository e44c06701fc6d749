/* Chooses what each cell of a lane shows, without drawing it. [holds the read lock] */
#pragma once

#include "tui/lanes/cell.h"
#include "tui/lanes/lanes.h"

/* Fills in one cell for each column. The cells of an unfolded group stay blank. */
void lane_paint(const struct scene *scene, const struct shown_lane *shown, unsigned running_colour,
		struct paint *cells);
unsigned thread_colour(const struct task *thread);
