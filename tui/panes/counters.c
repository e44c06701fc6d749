/*
 * The Counters pane: the statistics of every counter, above a chart of the current counter or of
 * the tagged ones. Enter gives the charts the whole pane.
 */
#include "views/counters/counters.h"
#include "query/bins.h"
#include "query/tracks.h"
#include "tui/panes/pane.h"

#define ROW struct counter_row

#define MIN_PLOT_ROWS 3
#define MIN_TABLE_ROWS 4
#define MAX_PLOTS 8

struct counters {
	struct map tagged; /* The ids of the tracks that the user has chosen to chart. */
	bool hides_table;
};

static const struct grid_column columns[] = {
	{ AT(track), "COUNTER", 14, .stretch = 2 },
	{ AT(of), "OF", 10, 1, 80, .style = DIM },
	{ AT(min), "MIN", 8, .min_screen_width = 60 },
	{ AT(mean), "MEAN", 8, .style = BOLD },
	{ AT(p95), "P95", 8, .min_screen_width = 70 },
	{ AT(max), "MAX", 8, .style = PLAIN },
	{ AT(last), "LAST", 8, .min_screen_width = 50 },
	{ AT(plugin), "PLUGIN", 12, 1, 110, .style = DIM },
};

static const struct grid_format tables[] = { { &view_counters, GRID_COLUMNS(columns),
					       .empty_text = "There are no counters." } };

static void close_pane(struct pane *pane)
{
	map_free(&((struct counters *)pane->state)->tagged);
}

static uint64_t current_id(struct pane *pane)
{
	const ROW *row = pane_row(pane);
	return row ? (uint64_t)row->id : 0;
}

static double mean_of(const struct bin *bin)
{
	return bin_known_ns(bin) ? bin->sum / (double)bin_known_ns(bin) : NAN;
}

/*
 * The first row is the title. The chart covers the selected range if there is one. Otherwise its
 * columns line up with those of the lanes, if the pane is as wide as they are.
 */
static void draw_plot(const struct pane *pane, const struct track *track, unsigned style,
		      struct rect area)
{
	const struct viewport *view = &pane->selection->view;
	int width = MAX(area.width - (pane->layout->all.width - view->columns), 1);
	SCOPED_FREE struct bin *items = array_new((size_t)width, sizeof(*items));
	struct bins bins = { view->from_ns, view->step_ns, (size_t)width, items };
	if (!items)
		return;
	if (viewport_has_range(view) || width != view->columns) {
		struct time_span range = viewport_selected_past(view);
		bins.from_ns = range.from_ns;
		bins.step_ns = MAX((range.to_ns - range.from_ns) / width, 1);
	}
	bins_add_track(&bins, pane->store, track);
	struct label unit = track_unit(track);
	double low = 0;
	double high = strcmp(unit.text, "%") == 0 ? 100 : 0;
	for (size_t i = 0; i < bins.count; i++) {
		low = fmin(low, mean_of(&items[i]));
		high = fmax(high, mean_of(&items[i]));
	}

	struct pen title = pen_at(&pane->ui->canvas, area, 0);
	pen_take(&title, pane->layout->names_width);
	pen_printf(&title, style | BOLD, "%s%s%s", track->name, track->task ? " of " : "",
		   track->task ? track->task->def.name : "");
	/* Row 0 is the lowest row. */
	for (int row = 0, rows = area.height - 1; row < rows; row++) {
		struct pen pen = pen_at(title.canvas, area, rows - row);
		struct pen scale = pen_take(&pen, pane->layout->names_width - 1);
		struct label value = format_quantity(row == rows - 1 ? high : low, unit.text);
		scale.end--;
		pen_put_right(&scale, DIM, !row || row == rows - 1 ? value.text : "");
		pen_glyph(&pen, BORDER, "│", "|");
		for (size_t i = 0; i < bins.count; i++) {
			double mean = mean_of(&items[i]);
			double fill = (high > low ? (mean - low) / (high - low) * rows : 0) - row;
			bool is_unknown = !row && isnan(mean) &&
					  bins_overlap_ns(&bins, pane->store, i, 0, FOREVER);
			if (!isnan(mean) && (fill > 0 || !row))
				pen_glyph(&pen, fill > 0 ? style : BORDER, level_glyph(fill, false),
					  level_glyph(fill, true));
			else
				pen_put(&pen, DIM, is_unknown ? "?" : " ");
		}
	}
}

/* Chooses the tagged counters, or else the one in the current lane or row. Returns how many. */
static int choose_plots(struct pane *pane, const struct track **tracks)
{
	const struct counters *counters = pane->state;
	int count = 0;
	VEC_EACH(track, &pane->store->tracks)
		if (count < MAX_PLOTS && map_find(&counters->tagged, (*track)->def.id))
			tracks[count++] = *track;
	const struct lane *lane = pane->has_focus ? NULL : pane->lane;
	if (!count && lane && lane->kind == LANE_TRACK && track_is_counter(lane->track))
		tracks[count++] = lane->track;
	if (!count && (tracks[0] = map_pointer(&pane->store->tracks_by_id, current_id(pane))))
		count++;
	return count;
}

static void draw(struct pane *pane, struct rect area)
{
	const struct counters *counters = pane->state;
	const struct track *tracks[MAX_PLOTS] = { 0 };
	bool has_room = area.height > MIN_TABLE_ROWS + MIN_PLOT_ROWS;
	int grid_height = has_room ? MAX(area.height / 2, MIN_TABLE_ROWS) : area.height;
	if (!counters->hides_table)
		pane_draw(pane, rect_take_rows(&area, grid_height));
	int count = choose_plots(pane, tracks);
	count = MIN(count, area.height / 2);
	for (int i = 0; i < count; i++)
		draw_plot(pane, tracks[i], i ? PALETTE + (unsigned)i : COUNTER,
			  rect_take_rows(&area, area.height / (count - i)));
}

static bool act(struct pane *pane, enum action action)
{
	struct counters *counters = pane->state;
	struct map *tagged = &counters->tagged;
	if (action == ACTION_ENTER || (action == ACTION_BACK && counters->hides_table))
		counters->hides_table = !counters->hides_table;
	else if (action == ACTION_UNTAG_ALL && tagged->count)
		map_free(tagged);
	else if (action != ACTION_TAG)
		return pane_act(pane, action);
	else if (map_find(tagged, current_id(pane)))
		map_remove(tagged, current_id(pane));
	else if (current_id(pane))
		map_insert(tagged, current_id(pane));
	return true;
}

static bool click(struct pane *pane, int row, int x)
{
	return row <= pane->grid.list.height && pane_click(pane, row, x);
}

static bool is_shown_counter(const struct track *track)
{
	return track_is_counter(track) && !track_is_bookkeeping(track);
}

static void caption(const struct pane *pane, struct pen *pen)
{
	const struct counters *counters = pane->state;
	if (counters->tagged.count)
		pen_printf(pen, WARNING, ", %zu charted", counters->tagged.count);
}

const struct pane_type pane_counters = {
	TAB_COUNTERS,
	{ "Counters" },
	PANE_TABLES(tables),
	sizeof(struct counters),
	.needs_track = is_shown_counter,
	.advice = "To collect counters, turn the plugin system on in Setup, or start with --preset "
		  "profile.",
	.enter = "large chart",
	.hints = { { ACTION_TAG, "compare" } },
	.close = close_pane,
	.draw = draw,
	.act = act,
	.click = click,
	.caption = caption,
};
