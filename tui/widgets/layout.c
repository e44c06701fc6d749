/* Decides which regions fit on the screen, and how many rows each one gets. */
#include "tui/widgets/layout.h"

#define RULER_ROWS 2
#define MIN_LANE_ROWS 2
#define MIN_PANE_ROWS 3
#define MAX_COLUMNS 1000
#define WIDTH_FOR_TWO_PANES 180

static int lane_rows(int rows, const struct layout_preferences *preferences)
{
	int by_default = MIN(rows < 20 ? rows / 2 : rows * 3 / 5, MAX(preferences->lane_rows, 4));
	int wanted = preferences->lane_share > 0 ? (int)lround(preferences->lane_share * rows)
						 : by_default;
	return CLAMP(wanted, MIN_LANE_ROWS, rows - MIN_PANE_ROWS);
}

struct layout layout_compute(int height, int width, const struct layout_preferences *preferences)
{
	struct layout layout = { .all = { 0, 0, height, width },
				 .too_small = height < MIN_HEIGHT || width < MIN_WIDTH };
	layout.names_width = CLAMP(width / 5 + 1, 14, 32);
	layout.columns = CLAMP(width - layout.names_width - FIGURE_WIDTH, 10, MAX_COLUMNS);
	if (layout.too_small)
		return layout;

	struct rect left = { 0, 0, height - 2, width };
	layout.title = rect_take_rows(&left, 1);
	layout.body = left;
	layout.footer = (struct rect){ height - 2, 0, 2, width };
	layout.meters =
		rect_take_rows(&left, height >= 24 && width >= 80 && !preferences->hide_meters
					      ? preferences->meter_rows
					      : 0);

	bool one_region = preferences->maximised || height < 16 || preferences->hides_lanes;
	int legend_rows = height >= 20;
	if (!one_region || !preferences->pane_has_focus) {
		layout.overview = rect_take_rows(&left, height >= 24);
		layout.ruler = rect_take_rows(&left, RULER_ROWS);
		int rows = left.height - legend_rows;
		layout.lanes =
			rect_take_rows(&left, one_region ? rows : lane_rows(rows - 2, preferences));
		layout.legend = rect_take_rows(&left, legend_rows);
	}
	layout.tabs = rect_take_rows(&left, 1);
	layout.caption = rect_take_rows(&left, 1);
	layout.pane = left;
	layout.has_two_panes = width >= WIDTH_FOR_TWO_PANES && !preferences->maximised &&
			       !preferences->pane_is_alone;
	return layout;
}

struct rect layout_side(const struct layout *layout, struct rect both, int side)
{
	int left_width = both.width * 3 / 5;
	if (!layout->has_two_panes)
		return both;
	return side ? (struct rect){ both.y, left_width + 1, both.height,
				     both.width - left_width - 1 }
		    : (struct rect){ both.y, 0, both.height, left_width };
}

void layout_move_divider(const struct layout *layout, struct layout_preferences *preferences,
			 int lane_rows)
{
	int rows = layout->lanes.height + layout->pane.height;
	if (layout->lanes.height && layout->pane.height)
		preferences->lane_share = (double)MAX(lane_rows, 1) / rows;
}
