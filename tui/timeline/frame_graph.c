/*
 * Each column is as high as its longest frame. The frame budget is a line through the middle of one
 * row. Above that line the scale is compressed, so that the longest visible frame just fits.
 */
#include "tui/timeline/frame_graph.h"

#include "query/table.h"
#include "store/annotation.h"
#include "views/graphics/rendered_frames.h"

#define MAX_FRAMES_SCANNED 4096
/* Frames that follow the display vary a little around the budget, and are not late. */
#define LATE_FACTOR 1.1

static const struct row *longest_frame(const struct track *track, int64_t from_ns, int64_t to_ns)
{
	const struct row *longest = NULL;
	struct cursor at = series_from(&track->series, from_ns);
	for (int seen = 0; at.row && at.row->time_ns < to_ns && seen < MAX_FRAMES_SCANNED;
	     seen++, cursor_next(&at))
		if (at.row->state != STATE_NONE &&
		    (!longest || isnan(longest->value) || at.row->value > longest->value))
			longest = at.row;
	return longest;
}

/* Counted from the bottom. */
static int budget_row(const struct shown_lane *shown)
{
	return (shown->rows - 1) / 2;
}

static double top_ns(const struct scene *scene, const struct shown_lane *shown)
{
	struct time_span span = viewport_visible_span(&scene->selection->view);
	double shortest_ns;
	double longest_ns;
	series_extremes(&shown->lane->track->series, span.from_ns, span.to_ns, &shortest_ns,
			&longest_ns);
	return fmax(is_duration(longest_ns) ? longest_ns : 0, 2 * (double)scene->frame_budget_ns);
}

void frame_graph_paint(const struct scene *scene, const struct shown_lane *shown, struct bins *bins,
		       struct paint *cells)
{
	const struct store *store = scene->store;
	const struct track *track = shown->lane->track;
	double budget_ns = (double)scene->frame_budget_ns;
	double budget_height = budget_row(shown) + 0.5;
	double rows_per_late_ns =
		(shown->rows - budget_height) / (top_ns(scene, shown) - budget_ns);
	int level = shown->rows - 1 - shown->row;
	bool has_line = level == budget_row(shown);
	bins_add_gaps(bins, store, track, true);
	for (size_t i = 0; i < bins->count; i++) {
		int64_t from_ns = bins->from_ns + (int64_t)i * bins->step_ns;
		const struct row *row =
			from_ns < store->end_ns
				? longest_frame(track, from_ns, from_ns + bins->step_ns)
				: NULL;
		double ns = row && is_duration(row->value) ? row->value : 0;
		double height = ns <= budget_ns
					? ns / budget_ns * budget_height
					: budget_height + (ns - budget_ns) * rows_per_late_ns;
		bool is_janky = row && frame_is_janky(store, row);
		/* Where frames are wider than a column, their shades alternate. */
		bool is_odd = ns > (double)bins->step_ns && row_frame_number(track, row) % 2;
		unsigned colour = is_janky                       ? BAD
				  : ns > LATE_FACTOR * budget_ns ? WARNING
				  : is_odd                       ? BAND_RUNNING_TOO
								 : BAND_RUNNING;
		if (bins->items[i].lost)
			cells[i] = paint_lost();
		else if (is_janky && !level && !scene->canvas->colours)
			cells[i] = (struct paint){ "J", "J", .style = BAD };
		else if (has_line && height >= level + 0.75 && scene->canvas->colours)
			cells[i] = (struct paint){ "╌", "-", .style = colour | SOLID };
		else if (height > level)
			cells[i] = paint_level(height - level, colour);
		else if (!row && bins->items[i].not_collected_ns)
			cells[i] = paint_unknown(scene);
		else if (has_line)
			cells[i] = (struct paint){ "╌", "-", .style = DIM };
	}
}

struct label frame_graph_axis(const struct scene *scene, const struct shown_lane *shown)
{
	if (shown->rows - 1 - shown->row == budget_row(shown))
		return label_printf("budget %s",
				    format_exact_duration(scene->frame_budget_ns).text);
	return shown->row ? (struct label){ "" } : format_duration((int64_t)top_ns(scene, shown));
}
