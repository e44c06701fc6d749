/* The functions that ran: flat, or as a tree from either end. Enter shows one's callers and
 * callees. */
#include "base/shorten.h"
#include "tui/panes/code_rows.h"
#include "tui/widgets/grid.h"
#include "tui/widgets/tab_bar.h"

enum {
	FLAT,
	TOP_DOWN,
	BOTTOM_UP,
	SIDE_BY_SIDE, /* only with several events */
	MODES
};

static void paint_bar(struct pen *pen, const struct table *table, size_t row, const char *column)
{
	double share = table_number(table, row, table_column(table, column)) / 100;
	pen_bar(pen,
		share >= 0.2    ? BAD
		: share >= 0.05 ? WARNING
				: GOOD,
		share < 0.005 ? 0 : share);
}

static void paint_self(struct pen *pen, const struct table *table, size_t row)
{
	double share = table_value(table, row, "self_pct") / 100;
	if (table_value(table, row, "overhead_pct") / 100 <= share / 2) {
		paint_bar(pen, table, row, "self_pct");
		return;
	}
	struct pen bar = pen_take(pen, share < 0.005 ? 0 : 1 + (int)(share * (pen_room(pen) - 1)));
	pen_fill(&bar, LOCKED, "~", "~");
}

static void paint_total(struct pen *pen, const struct table *table, size_t row)
{
	paint_bar(pen, table, row, "total_pct");
}

static const struct grid_column flat_columns[] = {
	{ "self_pct", "SELF", 6, .style = BOLD },
	{ "total_pct", "TOTAL", 7, .least_width = 50 },
	{ "samples", "SAMPLES", 9, .least_width = 70 },
	{ "self_pct", "SHARE", 8, 1, 60, .paint = paint_self },
	{ "overhead_pct", "OVERHEAD", 8, .least_width = 60, .style = LOCKED,
	  .if_for_people = true },
	{ "pid", "PID", 7, .style = DIM },
	{ "tid", "TID", 7, .style = DIM },
	{ "comm", "THREAD", 15, .stretch = 1 },
	{ "symbol", "FUNCTION", 16, .stretch = 6 },
	{ "line", "LINE", 12, .stretch = 2 },
	{ "dso", "OBJECT", 12, 1, .style = DIM },
};

static const struct grid_column tree_columns[] = {
	{ "total_pct", "TOTAL", 6, .style = BOLD },
	{ "self_pct", "SELF", 6, .style = PLAIN },
	{ "total_pct", "SHARE", 8, 0, 100, .paint = paint_total },
	{ "symbol", "FUNCTION", 16, .stretch = 8 },
	{ "dso", "OBJECT", 12, 1, 70, .style = DIM },
};

static const struct grid_column call_columns[] = {
	{ "relation", "", 6, .style = ACCENT },
	{ "function_pct", "OF IT", 7, .style = BOLD },
	{ "total_pct", "OF ALL", 8, .least_width = 50 },
	{ "total_pct", "SHARE", 8, 1, 60, .paint = paint_total },
	{ "symbol", "FUNCTION", 16, .stretch = 6 },
	{ "dso", "OBJECT", 12, 1, 70, .style = DIM },
};

static const struct grid_column source_columns[] = {
	{ "total_pct", "TOTAL", 6, .style = WARNING | BOLD },
	{ "self_pct", "SELF", 6, .least_width = 60 },
	{ "file", "FILE", 12, 0, 100, .style = DIM },
	{ "line", "LINE", 5, .style = DIM },
	{ "text", "SOURCE", 16, .stretch = 1 },
};

/* Its columns last until the next call. */
static struct grid grid_of_events(struct screen *screen)
{
	static const struct grid_column keys[] = {
		{ "ipc", "IPC", 6, .style = ACCENT },
		{ "pid", "PID", 7, .style = DIM },
		{ "tid", "TID", 7, .style = DIM },
		{ "comm", "THREAD", 15, .stretch = 1 },
		{ "symbol", "FUNCTION", 16, .stretch = 6 },
		{ "dso", "OBJECT", 12, 1, 100, .style = DIM },
	};
	static struct grid_column columns[MOST_SAMPLED + COUNT_OF(keys)];
	const struct table *table = pane_table(screen);
	size_t count = 0;
	for (size_t i = 1; table && i < table->columns.count && count < MOST_SAMPLED; i++) {
		const struct column *share = &table->columns.items[i];
		if (share->type == COLUMN_PERCENT)
			columns[count++] =
				(struct grid_column){ share->name, share[-1].name,
						      CLAMP((int)strlen(share[-1].name) + 2, 7, 18),
						      .style = PLAIN };
	}
	memcpy(columns + count, keys, sizeof(keys));
	return (struct grid){ columns, count + COUNT_OF(keys), NULL, NO_SAMPLES, false };
}

static struct grid grid_of(struct screen *screen)
{
	const struct pane_state *state = pane_state(screen);
	if (state->drilled && state->shows_source)
		return (struct grid){ source_columns, COUNT_OF(source_columns), NULL,
				      "There is no source to show.", true };
	if (state->drilled)
		return (struct grid){ call_columns, COUNT_OF(call_columns), NULL,
				      "It did not run in this time.", true };
	if (state->mode == SIDE_BY_SIDE)
		return grid_of_events(screen);
	if (state->mode != FLAT)
		return (struct grid){ tree_columns, COUNT_OF(tree_columns), NULL, NO_SAMPLES,
				      true };
	return (struct grid){ flat_columns, COUNT_OF(flat_columns),
			      screen->options->query.children ? "total_pct" : "self_pct",
			      NO_SAMPLES, false };
}

static void ask(struct screen *screen, struct question *question)
{
	const struct pane_state *state = pane_state(screen);
	question->view = state->drilled        ? (state->shows_source ? &view_source : &view_calls)
			 : state->mode == FLAT ? &view_hotspots
			 : state->mode == SIDE_BY_SIDE ? &view_events
						       : &view_tree;
	question->query.function = state->drilled;
	question->query.bottom_up = state->mode == BOTTOM_UP;
	question->query.without_start_up = question->view == &view_tree;
	focus_group(screen, &question->query, question->view == &view_tree);
}

static void draw(struct screen *screen, struct rect area)
{
	struct grid grid = grid_of(screen);
	grid_draw(screen, &grid, area);
}

void hotspots_draw_top(struct screen *screen, const struct table *table, struct rect area)
{
	grid_draw_top(
		screen,
		&(struct grid){ flat_columns, COUNT_OF(flat_columns), NULL, NO_SAMPLES, true },
		table, area);
}

void hotspots_open_function(struct screen *screen, const char *function, bool source)
{
	panes_show(screen, &pane_hotspots);
	struct pane_state *state = pane_state(screen);
	*state = (struct pane_state){ .mode = state->mode,
				      .drilled = function,
				      .shows_source = source,
				      .row_before_drill = state->drilled ? state->row_before_drill
									 : state->list.row };
}

static bool act(struct screen *screen, enum action action)
{
	struct pane_state *state = pane_state(screen);
	struct grid grid = grid_of(screen);
	size_t row;
	const struct table *table = grid_current(screen, &row);
	bool has_several = sampled_events(screen->store, (const char *[MOST_SAMPLED]){ 0 }) > 1;
	if (action == ACTION_TREE)
		*state = (struct pane_state){ .mode = (state->mode + !state->drilled) %
						      (has_several ? MODES : SIDE_BY_SIDE) };
	else if (action == ACTION_BACK && state->drilled)
		*state = (struct pane_state){ .mode = state->mode,
					      .list.row = state->row_before_drill };
	else if (state->shows_source &&
		 (action == ACTION_SOURCE || action == ACTION_CALLS || action == ACTION_ENTER))
		hotspots_open_function(screen, state->drilled, false);
	else if (table && action == ACTION_ENTER)
		return focus_act(screen, focus_function(table, row) ? ACTION_CALLS : ACTION_NARROW,
				 table, row);
	else
		return (table && focus_act(screen, action, table, row)) ||
		       grid_act(screen, &grid, action);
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
	if (table && table_column(table, "file_path") >= 0 && table_column(table, "text") >= 0)
		buffer_printf(out, "%s:%s",
			      table_text(table, row, table_column(table, "file_path")),
			      table_label(table, row, table_column(table, "line")).text);
	if (!table || !focus_function(table, row))
		return;
	shorten_name(out, focus_function(table, row), (size_t)screen->layout.all.width - 2);
	if (table_text(table, row, table_column(table, "dso_path"))[0] == '/')
		buffer_printf(out, ", %s", table_text(table, row, table_column(table, "dso_path")));
}

static void caption(struct screen *screen, struct pen *pen)
{
	const struct pane_state *state = pane_state(screen);
	if (state->mode != SIDE_BY_SIDE || state->drilled)
		focus_put_event(screen, pen);
	if (state->drilled)
		tabs_put_name(pen, state->shows_source ? ", source of " : ", calls of ",
			      state->drilled);
	else if (state->mode != FLAT)
		pen_put(pen, WARNING,
			state->mode == TOP_DOWN    ? ", top-down"
			: state->mode == BOTTOM_UP ? ", bottom-up"
						   : ", all events");
}

const struct pane pane_hotspots = {
	"Hotspots",        "Hot",          .ask = ask,           .draw = draw,      .act = act,
	.find = grid_find, .click = click, .describe = describe, .caption = caption
};
