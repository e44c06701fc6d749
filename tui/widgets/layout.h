/*
 * Divides the screen into its regions. The result depends only on the screen's size and the user's
 * preferences.
 */
#pragma once

#include "tui/terminal/canvas.h"

#define MIN_WIDTH 40
#define MIN_HEIGHT 10
#define FIGURE_WIDTH 7 /* The column of figures to the right of the lanes, with its divider. */

struct layout_preferences {
	bool pane_has_focus;
	bool maximised;
	bool hide_meters;
	int lane_rows; /* The height of the lanes. It is 0 until the user moves the divider. */
	int max_lanes_shown; /* The largest number of lanes that have been listed so far. */
};

/* A region that is not shown has height 0. */
struct layout {
	bool too_small;
	struct rect all, title, meters, ruler, lanes, legend, tabs, caption, pane, status, keys;
	struct rect body; /* Everything between the title and the status line. */
	int names_width;  /* The column of lane names, with its divider. */
	int columns;      /* The number of columns on the time axis. */
};

struct layout layout_compute(int height, int width, const struct layout_preferences *preferences);
