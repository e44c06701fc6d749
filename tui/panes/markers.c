/* The program's own markers. Enter keeps every pane to the time inside one. */
#include "tui/panes/code_rows.h"
#include "tui/widgets/grid.h"

static void paint_total(struct pen *pen, const struct table *table, size_t row)
{
	pen_bar(pen, COUNTER,
		table_value(table, row, "total_ns") / (double)(table->to_ns - table->from_ns));
}

static const struct grid_column columns[] = {
	{ "total_ns", "TOTAL", 8, .style = BOLD },
	{ "self_ns", "SELF", 8, .least_width = 50 },
	{ "count", "COUNT", 8, .least_width = 0 },
	{ "max_ns", "LONGEST", 9, .least_width = 60 },
	{ "total_ns", "OF THE TIME", 11, 1, 80, .paint = paint_total },
	{ "name", "MARKER", 14, .stretch = 3 },
};

static const struct grid grid = {
	columns, COUNT_OF(columns), "total_ns",
	"No marker in this time. A program sets them with lanetop/markers.h.", false
};

static bool has_data(struct screen *screen)
{
	return store_has_markers(screen->store);
}

static void ask(struct screen *screen, struct question *question)
{
	(void)screen;
	question->view = &view_markers;
}

static void draw(struct screen *screen, struct rect area)
{
	grid_draw(screen, &grid, area);
}

static bool is_slice(const struct table *table, size_t row)
{
	return strcmp(table_word(table, row, "kind"), "slice") == 0;
}

static bool act(struct screen *screen, enum action action)
{
	size_t row;
	const struct table *table = grid_current(screen, &row);
	if ((action != ACTION_ENTER && action != ACTION_NARROW) || !table)
		return grid_act(screen, &grid, action);
	if (is_slice(table, row))
		focus_on_marker(screen, table_word(table, row, "name"));
	else
		screen_say(screen, true, "An instant has no time inside it.");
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
	if (table && is_slice(table, row))
		buffer_printf(out, "%s: %s shows what ran inside", table_word(table, row, "name"),
			      screen_key(screen, ACTION_ENTER).text);
}

const struct pane pane_markers = { "Markers",         "Mark",         .has_data = has_data,
				   .ask = ask,        .draw = draw,   .act = act,
				   .find = grid_find, .click = click, .describe = describe };
