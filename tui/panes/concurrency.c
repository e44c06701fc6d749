/* For how long each number of threads ran at once. Enter shows the functions that ran then. */
#include <math.h>

#include "tui/panes/code_rows.h"
#include "tui/widgets/grid.h"

static unsigned style_of(const struct table *table, size_t row)
{
	double threads = table_value(table, row, "threads");
	return threads == 0                                 ? FRAME
	       : threads >= table_value(table, row, "cpus") ? GOOD
	       : threads == 1                               ? BAD
							    : WARNING;
}

static void paint_verdict(struct pen *pen, const struct table *table, size_t row)
{
	double threads = table_value(table, row, "threads");
	double cpus = table_value(table, row, "cpus");
	if (threads == cpus)
		pen_printf(pen, GOOD, cpus == 1 ? "the only CPU" : "all %.0f CPUs", cpus);
	else
		pen_put(pen, DIM,
			threads == 0     ? "idle"
			: threads == 1   ? "serial"
			: threads > cpus ? "over the CPUs"
					 : "");
}

/* The part of the bar that was overhead is drawn apart from the useful work. */
static void paint_time(struct pen *pen, const struct table *table, size_t row)
{
	double share = table_value(table, row, "running_pct") / 100;
	double wasted =
		table_value(table, row, "overhead_ns") /
		(table_value(table, row, "threads") * table_value(table, row, "running_ns"));
	int width = share < 0.005 ? 0 : (int)ceil(share * pen_room(pen));
	struct pen useful = pen_take(pen, width - (wasted > 0 ? (int)lround(wasted * width) : 0));
	struct pen overhead = pen_take(pen, width - pen_room(&useful));
	pen_fill(&useful, style_of(table, row), "━", "|");
	pen_fill(&overhead, LOCKED, "~", "~");
}

static const struct grid_column columns[] = {
	{ "threads", "THREADS", 7, .style = BOLD },
	{ "cpus", "", 13, .least_width = 70, .paint = paint_verdict },
	{ "running_ns", "RUNNING", 8, .style = BOLD },
	{ "running_pct", "", 6, .least_width = 60 },
	{ "running_pct", "SHARE OF TIME", 13, 1, .paint = paint_time },
	{ "overhead_ns", "OVERHEAD", 8, .least_width = 60, .style = LOCKED },
	{ "active_ns", "READY", 8, .least_width = 50 },
};

static const struct grid grid = { columns, COUNT_OF(columns), NULL,
				  "No thread's state is known in this time.", true };

static void ask(struct screen *screen, struct question *question)
{
	(void)screen;
	question->view = &view_concurrency;
}

static void draw(struct screen *screen, struct rect area)
{
	grid_draw(screen, &grid, area);
}

static bool act(struct screen *screen, enum action action)
{
	size_t row;
	const struct table *table = grid_current(screen, &row);
	if (action != ACTION_ENTER || !table)
		return grid_act(screen, &grid, action);
	if (table_value(table, row, "threads") > 0)
		focus_on_running(screen, (int64_t)table_value(table, row, "threads"));
	else
		screen_say(screen, true,
			   "No function ran then; Waits has what the threads waited for.");
	return true;
}

static void click(struct screen *screen, int row, int x)
{
	grid_click(screen, &grid, row, x);
}

static void describe(struct screen *screen, struct buffer *out)
{
	size_t row;
	const struct table *table = grid_current(screen, &row);
	if (table)
		buffer_printf(out, "Exactly %.0f ran for %s, and ran or wanted to for %s",
			      table_value(table, row, "threads"),
			      table_label(table, row, table_column(table, "running_ns")).text,
			      table_label(table, row, table_column(table, "active_ns")).text);
}

const struct pane pane_concurrency = { "Concurrency",       "Conc",     .ask = ask,
				       .draw = draw,        .act = act, .click = click,
				       .describe = describe };
