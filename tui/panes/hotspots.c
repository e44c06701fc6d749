/* The functions that ran. Enter shows which threads ran one. */
#include "tui/panes/grid.h"

static void paint_share(struct pen *pen, const struct table *table, size_t row)
{
	double share = table_number(table, row, table_column(table, "self_pct")) / 100;
	pen_bar(pen,
		share >= 0.2    ? BAD
		: share >= 0.05 ? WARNING
				: GOOD,
		share < 0.005 ? 0 : share);
}

static const struct grid_column columns[] = {
	{ "self_pct", "SELF", 6, .style = BOLD },
	{ "total_pct", "TOTAL", 7, .least_width = 50 },
	{ "samples", "SAMPLES", 9, .least_width = 70 },
	{ "self_pct", "SHARE", 8, 1, 60, .paint = paint_share },
	{ "pid", "PID", 7, .style = DIM },
	{ "tid", "TID", 7, .style = DIM },
	{ "comm", "THREAD", 15, .stretch = 1 },
	{ "symbol", "FUNCTION", 16, .stretch = 6 },
	{ "dso", "OBJECT", 12, 1, .style = DIM },
};

static struct grid grid_of(const struct screen *screen)
{
	return (struct grid){ columns, COUNT_OF(columns),
			      screen->options->query.children ? "total_pct" : "self_pct",
			      "There are no samples in this time." };
}

static void ask(struct screen *screen, struct question *question)
{
	question->view = &view_hotspots;
	if (pane_state(screen)->drilled) {
		question->query.filter.symbols = pane_state(screen)->drilled;
		question->query.sort = (struct sort_keys){ { KEY_TID, KEY_COMM }, 2 };
	}
}

static void draw(struct screen *screen, struct rect area)
{
	struct grid grid = grid_of(screen);
	grid_draw(screen, &grid, area);
}

static bool act(struct screen *screen, enum action action)
{
	struct pane_state *state = pane_state(screen);
	size_t row;
	const struct table *table = grid_current(screen, &row);
	if (action == ACTION_ENTER && table && table_column(table, "symbol") >= 0) {
		*state = (struct pane_state){
			.drilled = pane_keep_text(
				screen, table_text(table, row, table_column(table, "symbol"))),
			.row_before_drill = state->list.row
		};
	} else if (action == ACTION_BACK && state->drilled) {
		*state = (struct pane_state){ .list.row = state->row_before_drill };
	} else {
		struct grid grid = grid_of(screen);
		return grid_act(screen, &grid, action);
	}
	return true;
}

static void click(struct screen *screen, int row, int x)
{
	struct grid grid = grid_of(screen);
	grid_click(screen, &grid, row, x);
}

static void describe(struct screen *screen, struct buffer *out)
{
	size_t row;
	const struct table *table = grid_current(screen, &row);
	if (!table || table_column(table, "symbol") < 0)
		return;
	if (table_column(table, "self") < 0) {
		buffer_add_text(out, table_text(table, row, table_column(table, "symbol")));
		return;
	}
	buffer_printf(out, "%s in %s", table_label(table, row, table_column(table, "self")).text,
		      table_text(table, row, table_column(table, "symbol")));
	if (table_text(table, row, table_column(table, "dso_path"))[0] == '/')
		buffer_printf(out, ", %s", table_text(table, row, table_column(table, "dso_path")));
}

const struct pane pane_hotspots = { "Hotspots",          .ask = ask,        .draw = draw,
				    .act = act,          .find = grid_find, .click = click,
				    .describe = describe };
