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
	/* The lanes' share of the rows that they share with the pane. It is 0 until the user moves
	 * the divider. */
	double lane_share;

	/* What the screen's contents ask for. */
	int lane_rows, meter_rows;
	bool hides_lanes, pane_is_alone;
};

/* A region that is not shown has height 0. */
struct layout {
	bool too_small;
	struct rect all, title, meters, overview, ruler, lanes, legend, tabs, caption, pane, footer;
	struct rect body;   /* Everything between the title and the status line. */
	bool has_two_panes; /* They share `caption` and `pane`, side by side. */
	int names_width;    /* The column of lane names, with its divider. */
	int columns;        /* The number of columns on the time axis. */
};

struct layout layout_compute(int height, int width, const struct layout_preferences *preferences);
/* Returns the part of `caption` or `pane` that is for the left (0) or the right (1) pane. */
struct rect layout_side(const struct layout *layout, struct rect both, int side);
/* Changes the preferences so that the lanes get this many rows, as far as that is possible. */
void layout_move_divider(const struct layout *layout, struct layout_preferences *preferences,
			 int lane_rows);
