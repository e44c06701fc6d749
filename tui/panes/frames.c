/* Each surface's pace, and below it the slowest frames. Enter makes one the range. */
#include <math.h>

#include "query/usage.h"
#include "tui/widgets/grid.h"

#define MOST_ROWS 1000
#define MOST_SURFACES 3

static void paint_duration(struct pen *pen, const struct table *table, size_t row)
{
	double most_ns = 0;
	for (size_t other = 0; other < table_rows(table); other++)
		most_ns = fmax(most_ns, table_value(table, other, "duration_ns"));
	pen_bar(pen, table_value(table, row, "janky") > 0 ? BAD : GOOD,
		table_value(table, row, "duration_ns") / most_ns);
}

static const struct grid_column columns[] = {
	{ "duration_ns", "TOOK", 8, .style = BOLD },
	{ "frame", "FRAME", 7, .least_width = 0 },
	{ "start_ns", "AT", 11, .least_width = 50, .style = DIM },
	{ "gpu_ns", "GPU", 8, .least_width = 60 },
	{ "janky", "JANKY", 6, .least_width = 40 },
	{ "duration_ns", "", 8, 3, 70, .paint = paint_duration },
	{ "comm", "PROCESS", 12, 1, 80, .style = DIM },
	{ "surface", "SURFACE", 12, 0, 110, .style = DIM },
};

static const struct grid grid = { columns, COUNT_OF(columns), "duration_ns",
				  "No frame began in this time.", false };

static bool has_data(struct screen *screen)
{
	return usage_find_track(screen->store, LANETOP_ROLE_FRAME) != NULL;
}

static void ask(struct screen *screen, struct question *question)
{
	(void)screen;
	question->view = &view_slow_frames;
	question->second_view = &view_frames;
	question->query.limit = MOST_ROWS;
}

static int surface_rows(struct screen *screen)
{
	int rows = pane_table(screen) ? (int)table_rows(&screen->panes.answer.second) : 0;
	return CLAMP(screen->layout.pane.height - 3, 0, MIN(rows, MOST_SURFACES));
}

static void draw_surface(struct pen pen, const struct table *table, size_t row)
{
	static const char *const figures[][2] = { { "fps", "fps" },     { "frames", "frames" },
						  { "janky", "janky" }, { "p50_ns", "p50" },
						  { "p99_ns", "p99" },  { "gpu_mean_ns", "GPU" } };
	pen_printf(&pen, PLAIN, " %.16s:", table_word(table, row, "comm"));
	for (size_t i = 0; i < COUNT_OF(figures); i++) {
		double value = table_value(table, row, figures[i][0]);
		if (isnan(value))
			continue;
		pen_printf(&pen, i == 2 && value > 0 ? BAD | BOLD : BOLD, "%s%s", i ? "  " : " ",
			   table_label(table, row, table_column(table, figures[i][0])).text);
		pen_printf(&pen, DIM, " %s", figures[i][1]);
	}
	if (table_rows(table) > 1)
		pen_printf(&pen, DIM, "  (%s)", table_word(table, row, "surface"));
}

static void draw(struct screen *screen, struct rect area)
{
	int rows = surface_rows(screen);
	for (int row = 0; row < rows; row++)
		draw_surface(pen_at(&screen->canvas, area, row), &screen->panes.answer.second,
			     (size_t)row);
	grid_draw(screen, &grid,
		  (struct rect){ area.y + rows, area.x, area.height - rows, area.width });
}

static bool act(struct screen *screen, enum action action)
{
	size_t row;
	const struct table *table = grid_current(screen, &row);
	if (action != ACTION_ENTER || !table)
		return grid_act(screen, &grid, action);
	int64_t start_ns = table_cell(table, row, table_column(table, "start_ns")).integer;
	int64_t ns = table_cell(table, row, table_column(table, "duration_ns")).integer;
	viewport_fit(&screen->view, (struct span){ MAX(start_ns - ns, 0), start_ns + 2 * ns });
	viewport_set_range(&screen->view, (struct span){ start_ns, start_ns + ns });
	screen_say(screen, false, "Frame %.0f is the range; %s clears it.",
		   table_value(table, row, "frame"), screen_key(screen, ACTION_BACK).text);
	pane_state(screen)->list.row = 0;
	panes_show(screen, &pane_findings);
	return true;
}

static void click(struct screen *screen, int row, int x)
{
	if (row >= surface_rows(screen))
		grid_click(screen, &grid, row - surface_rows(screen), x);
}

static void describe(struct screen *screen, struct buffer *out)
{
	size_t row;
	const struct table *table = grid_current(screen, &row);
	if (table)
		buffer_printf(out, "%s makes frame %.0f the range",
			      screen_key(screen, ACTION_ENTER).text,
			      table_value(table, row, "frame"));
	if (table && screen->run_state == RUN_COLLECTING)
		buffer_printf(out, "; %s takes a snapshot of the next",
			      screen_key(screen, ACTION_SNAPSHOT).text);
}

const struct pane pane_frames = { "Frames",          "Fram",         .has_data = has_data,
				  .ask = ask,        .draw = draw,   .act = act,
				  .find = grid_find, .click = click, .describe = describe };
