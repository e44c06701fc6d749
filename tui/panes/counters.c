/* The statistics of every counter. */
#include "tui/panes/grid.h"

static const struct grid_column columns[] = {
	{ "track", "COUNTER", 14, .stretch = 2 }, { "comm", "OF", 10, 1, 110, .style = DIM },
	{ "min", "MIN", 8, .least_width = 60 },   { "mean", "MEAN", 8, .style = BOLD },
	{ "p95", "P95", 8, .least_width = 70 },   { "max", "MAX", 8, .style = PLAIN },
	{ "last", "LAST", 8, .least_width = 50 }, { "plugin", "PLUGIN", 12, 1, 80, .style = DIM },
};

static const struct grid grid = { columns, COUNT_OF(columns), NULL, "There are no counters.",
				  false };

static void ask(struct screen *screen, struct question *question)
{
	(void)screen;
	question->view = &view_counters;
}

static void draw(struct screen *screen, struct rect area)
{
	grid_draw(screen, &grid, area);
}

static bool act(struct screen *screen, enum action action)
{
	return grid_act(screen, &grid, action);
}

static void click(struct screen *screen, int row, int x)
{
	grid_click(screen, &grid, row, x);
}

const struct pane pane_counters = { "Counters",    "Ctr",      .ask = ask,
				    .draw = draw,  .act = act, .find = grid_find,
				    .click = click };
