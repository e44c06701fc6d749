/* The statistics of every counter, over a chart of the current or the tagged ones. Enter gives the
 * chart all the room. */
#include "tui/widgets/grid.h"
#include "tui/widgets/plot.h"

#define FEWEST_PLOT_ROWS 3
#define FEWEST_TABLE_ROWS 4
#define MOST_PLOTS 8

static const struct grid_column columns[] = {
	{ "track", "COUNTER", 14, .stretch = 2 }, { "of", "OF", 10, 1, 80, .style = DIM },
	{ "min", "MIN", 8, .least_width = 60 },   { "mean", "MEAN", 8, .style = BOLD },
	{ "p95", "P95", 8, .least_width = 70 },   { "max", "MAX", 8, .style = PLAIN },
	{ "last", "LAST", 8, .least_width = 50 }, { "plugin", "PLUGIN", 12, 1, 110, .style = DIM },
};

static const struct grid grid = { columns, COUNT_OF(columns), NULL, "There are no counters.",
				  false };

static void ask(struct screen *screen, struct question *question)
{
	(void)screen;
	question->view = &view_counters;
}

static uint64_t current_id(struct screen *screen)
{
	size_t row;
	const struct table *table = grid_current(screen, &row);
	return table ? (uint64_t)table_cell(table, row, table_column(table, "id")).integer : 0;
}

static int choose_plots(struct screen *screen, const struct track **tracks)
{
	int count = 0;
	VEC_EACH(track, &screen->store->tracks)
		if (count < MOST_PLOTS && map_find(&screen->panes.plotted, (*track)->def.id))
			tracks[count++] = *track;
	const struct lane *lane =
		screen->preferences.pane_has_focus ? NULL : lanes_current(&screen->lanes);
	if (!count && lane && lane->kind == LANE_TRACK && track_is_counter(lane->track))
		tracks[count++] = lane->track;
	if (!count && (tracks[0] = map_pointer(&screen->store->tracks_by_id, current_id(screen))))
		count++;
	return count;
}

static void draw(struct screen *screen, struct rect area)
{
	const struct track *tracks[MOST_PLOTS] = { 0 };
	struct rect plots = area;
	if (!pane_state(screen)->mode) {
		area.height = area.height < FEWEST_TABLE_ROWS + FEWEST_PLOT_ROWS + 1
				      ? area.height
				      : MAX(area.height / 2, FEWEST_TABLE_ROWS);
		grid_draw(screen, &grid, area);
		plots.y += area.height;
		plots.height -= area.height;
	}
	int count = choose_plots(screen, tracks);
	count = MIN(count, plots.height / 2);
	for (int i = 0; i < count; i++) {
		struct rect part = plots;
		part.height /= count - i;
		plot_draw(screen, tracks[i], i ? PALETTE + (unsigned)i : COUNTER, part);
		plots.y += part.height;
		plots.height -= part.height;
	}
}

static bool act(struct screen *screen, enum action action)
{
	struct pane_state *state = pane_state(screen);
	struct map *plotted = &screen->panes.plotted;
	if (action == ACTION_ENTER || (action == ACTION_BACK && state->mode))
		state->mode = !state->mode;
	else if (action == ACTION_UNTAG_ALL && plotted->count)
		map_free(plotted);
	else if (action != ACTION_TAG)
		return grid_act(screen, &grid, action);
	else if (map_find(plotted, current_id(screen)))
		map_remove(plotted, current_id(screen));
	else if (current_id(screen))
		map_insert(plotted, current_id(screen));
	return true;
}

static void caption(struct screen *screen, struct pen *pen)
{
	if (screen->panes.plotted.count)
		pen_printf(pen, WARNING, ", %zu charted", screen->panes.plotted.count);
	else
		pen_printf(pen, DIM, " (%s: large chart; %s: several)",
			   screen_key(screen, ACTION_ENTER).text,
			   screen_key(screen, ACTION_TAG).text);
}

static void click(struct screen *screen, int row, int x)
{
	grid_click(screen, &grid, row, x);
}

const struct pane pane_counters = { "Counters",     "Ctr",
				    .ask = ask,     .draw = draw,
				    .act = act,     .find = grid_find,
				    .click = click, .caption = caption };
