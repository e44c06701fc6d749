/* Where everything goes, from the screen's size and the user's preferences alone. */
#ifndef TUI_WIDGETS_LAYOUT_H
#define TUI_WIDGETS_LAYOUT_H

#include "tui/terminal/canvas.h"

#define SMALLEST_WIDTH 40
#define SMALLEST_HEIGHT 10
#define FIGURE_WIDTH 7 /* right of the lanes, with its divider */

struct layout_preferences {
	bool pane_has_focus;
	bool maximised;
	bool hide_meters;
	int lane_rows;   /* 0 until the user moves the divider */
	int lanes_shown; /* the most that there have been */
};

/* A part that is not shown has height 0. */
struct layout {
	bool too_small;
	struct rect all, title, meters, ruler, lanes, legend, tabs, caption, pane, status, keys;
	struct rect body; /* all between the title and the status line */
	int gutter_width; /* with its divider */
	int columns;      /* of time */
};

struct layout layout_compute(int height, int width, const struct layout_preferences *preferences);

#endif
