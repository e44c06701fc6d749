#include "tui/widgets/plot.h"

#include <math.h>
#include <stdlib.h>

#include "query/bins.h"

struct plot {
	struct bins bins;
	double low, high;
};

static double mean_of(const struct bin *bin)
{
	return bin_known_ns(bin) ? bin->sum / (double)bin_known_ns(bin) : NAN;
}

static void choose_scale(struct plot *plot, const struct track *track)
{
	plot->high = strcmp(track_unit(track).text, "%") == 0 ? 100 : 0;
	for (size_t i = 0; i < plot->bins.count; i++) {
		plot->low = fmin(plot->low, mean_of(&plot->bins.items[i]));
		plot->high = fmax(plot->high, mean_of(&plot->bins.items[i]));
	}
}

/* Row 0 is the lowest. */
static void draw_row(struct screen *screen, struct pen pen, const struct plot *plot, int row,
		     int rows, unsigned style)
{
	for (size_t i = 0; i < plot->bins.count; i++) {
		double value = mean_of(&plot->bins.items[i]);
		double filled = (plot->high > plot->low
					 ? (value - plot->low) / (plot->high - plot->low) * rows
					 : 0) -
				row;
		if (isnan(value))
			pen_put(&pen, DIM,
				!row && bins_overlap_ns(&plot->bins, screen->store, i, 0, FOREVER)
					? "?"
					: " ");
		else if (filled > 0 || !row)
			pen_glyph(&pen, filled > 0 ? style : FRAME, level_glyph(filled, false),
				  level_glyph(filled, true));
		else
			pen_put(&pen, PLAIN, " ");
	}
}

void plot_draw(struct screen *screen, const struct track *track, unsigned style, struct rect area)
{
	const struct viewport *view = &screen->view;
	struct plot plot = { { view->from_ns, view->step_ns, (size_t)view->columns,
			       calloc((size_t)view->columns, sizeof(struct bin)) },
			     0,
			     0 };
	if (!plot.bins.items)
		return;
	if (viewport_has_range(view)) {
		plot.bins.from_ns = view->range.from_ns;
		plot.bins.step_ns =
			MAX((MIN(view->range.to_ns, view->run.to_ns) - view->range.from_ns) /
				    view->columns,
			    1);
	}
	bins_add_track(&plot.bins, screen->store, track);
	choose_scale(&plot, track);
	struct pen title = pen_at(&screen->canvas, area, 0);
	pen_take(&title, screen->layout.gutter_width);
	pen_printf(&title, style | BOLD, "%s%s%s", track->name, track->task ? " of " : "",
		   track->task ? track->task->def.name : "");
	for (int row = 0, rows = area.height - 1; row < rows; row++) {
		struct pen pen = pen_at(&screen->canvas, area, rows - row);
		struct pen scale = pen_take(&pen, screen->layout.gutter_width - 1);
		scale.end--;
		if (!row || row == rows - 1)
			pen_put_last(&scale, DIM,
				     format_quantity(row == rows - 1 ? plot.high : plot.low,
						     track_unit(track).text)
					     .text);
		pen_glyph(&pen, FRAME, "│", "|");
		draw_row(screen, pen, &plot, row, rows, style);
	}
	free(plot.bins.items);
}
