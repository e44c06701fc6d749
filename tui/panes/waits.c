/* What each thread waited for, and where. Enter shows the stack. */
#include "query/waiting.h"
#include "tui/panes/stack_page.h"

static const struct grid_column columns[] = {
	{ "wait_ns", "WAITED", 8, .style = BOLD },
	{ "waits", "WAITS", 7, .least_width = 70 },
	{ "max_wait_ns", "LONGEST", 9, .least_width = 100 },
	{ "tid", "TID", 7, .least_width = 110, .style = DIM },
	{ "comm", "THREAD", 10, .stretch = 1 },
	{ "kind", "KIND", 9, .least_width = 50, .style = ACCENT },
	{ "object", "OBJECT", 12, .stretch = 3 },
	{ "site", "SITE", 12, 2, 60, .style = PLAIN },
};

static const struct grid grid = { columns, COUNT_OF(columns), "wait_ns",
				  "No thread waited in this time.", false };

static bool has_data(struct screen *screen)
{
	return waits_marker(screen->store) != NULL;
}

static void ask(struct screen *screen, struct question *question)
{
	(void)screen;
	question->view = &view_waits;
}

static void draw(struct screen *screen, struct rect area)
{
	stack_grid_draw(screen, &grid, area);
}

static bool act(struct screen *screen, enum action action)
{
	return stack_grid_act(screen, &grid, action);
}

static void click(struct screen *screen, int row, int x)
{
	grid_click(screen, &grid, row, x);
}

const struct pane pane_waits = {
	"Waits",           "Wait",         .has_data = has_data,
	.ask = ask,        .draw = draw,   .act = act,
	.find = grid_find, .click = click, .describe = stack_grid_describe
};
