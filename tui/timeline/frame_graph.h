/* Shows the times of rendered frames as a graph that is several rows tall. [holds the read lock] */
#pragma once

#include "base/units.h"
#include "query/bins.h"
#include "tui/lanes/cell.h"
#include "tui/lanes/lanes.h"

/* Fills in the cells of one row. The bins are zeroed, and there is one for each column. */
void frame_graph_paint(const struct scene *scene, const struct shown_lane *shown, struct bins *bins,
		       struct paint *cells);
/* Returns the time that the graph's axis shows at this row, or an empty text. */
struct label frame_graph_axis(const struct scene *scene, const struct shown_lane *shown);
