/* Draws the ruler, the lanes and their legend. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/shorten.h"
#include "query/query.h"
#include "tui/screen.h"

#define TICK_COLUMNS 10

/* A line of the timeline: the name, the time, and the figure. */
struct line {
	struct pen name, time, figure;
};

static struct line begin_line(struct screen *screen, struct rect area, int row)
{
	struct pen pen = pen_at(&screen->canvas, area, row);
	struct line line = { .name = pen_take(&pen, screen->layout.gutter_width - 1) };
	pen_glyph(&pen, FRAME, "│", "|");
	line.time = pen_take(&pen, screen->layout.columns);
	pen_glyph(&pen, FRAME, "│", "|");
	line.figure = pen_take(&pen, FIGURE_WIDTH - 1);
	return line;
}

static bool is_in_span(const struct viewport *view, struct span span, int column)
{
	return span.to_ns > span.from_ns && column >= viewport_column(view, span.from_ns) &&
	       column <= viewport_column(view, span.to_ns - 1);
}

static bool is_in_range(const struct viewport *view, int column)
{
	return is_in_span(view, view->range, column);
}

static bool is_tick(const struct viewport *view, int column)
{
	return (view->from_ns / view->step_ns + column) % TICK_COLUMNS == 0;
}

static void draw_times(struct screen *screen)
{
	const struct viewport *view = &screen->view;
	struct line line = begin_line(screen, screen->layout.ruler, 0);
	pen_printf(&line.name, DIM, " %s/%s", format_exact_duration(view->step_ns).text,
		   pen_room(&line.name) > 13 ? "column" : "col");
	pen_put_last(&line.figure, DIM, "in");
	int first_x = line.time.x;
	for (int column = 0; column < view->columns; column++) {
		struct label label = format_moment(view->from_ns + column * view->step_ns,
						   view->step_ns * TICK_COLUMNS);
		if (!is_tick(view, column) || first_x + column < line.time.x ||
		    column + (int)strlen(label.text) > view->columns)
			continue;
		line.time.x = first_x + column;
		pen_put(&line.time, DIM, label.text);
		line.time.x++;
	}
}

static void draw_ticks(struct screen *screen)
{
	const struct viewport *view = &screen->view;
	struct line line = begin_line(screen, screen->layout.ruler, 1);
	int cursor = viewport_column(view, view->cursor_ns);
	if (viewport_has_range(view))
		pen_printf(&line.name, ACCENT | BOLD, " range %s",
			   format_duration(MAX(MIN(view->range.to_ns, view->run.to_ns) -
						       view->range.from_ns,
					       0))
				   .text);
	pen_put_last(&line.figure, viewport_has_range(view) ? ACCENT : DIM,
		     viewport_has_range(view) ? "range" : "sight");
	for (int column = 0; column < view->columns; column++) {
		if (column == cursor)
			pen_put(&line.time, WARNING | BOLD, "v");
		else if (is_in_range(view, column))
			pen_put(&line.time, ACCENT | BOLD,
				!is_in_range(view, column - 1)   ? "["
				: !is_in_range(view, column + 1) ? "]"
								 : "=");
		else if (is_in_span(view, screen->baseline, column))
			pen_put(&line.time, WARNING, "b");
		else
			pen_glyph(&line.time, FRAME, is_tick(view, column) ? "┬" : "─",
				  is_tick(view, column) ? "+" : "-");
	}
}

/* Under the heading "GPU card0", "card0 clock" is just "clock". NULL if it shares no first word. */
static const char *name_in_group(const struct store *store, const struct lane *lane)
{
	const struct track *group = lane->kind == LANE_TRACK ? map_pointer(&store->tracks_by_id,
									   lane->track->def.parent)
							     : NULL;
	const char *rest = group ? strchr(lane->track->name, ' ') : NULL;
	return rest && track_has_role(group, LANETOP_ROLE_SUMMARY) &&
			       memmem(group->name, strlen(group->name), lane->track->name,
				      (size_t)(rest - lane->track->name))
		       ? rest + 1
		       : NULL;
}

/* It has a decimal less, or else ends after its prefix: 1.5GHz, 91.2K. */
static struct label fit_figure(struct label figure, int room)
{
	struct label shorter;
	char *unit;
	double value = strtod(figure.text, &unit);
	if ((int)strlen(figure.text) <= room || unit == figure.text)
		return figure;
	snprintf(shorter.text, sizeof(shorter.text), "%.*f%.8s", fabs(value) < 10, value, unit);
	if ((int)strlen(shorter.text) <= room)
		return shorter;
	unit[*unit != '\0'] = '\0';
	return figure;
}

static void draw_name(struct screen *screen, struct pen pen, const struct shown_lane *shown,
		      bool current)
{
	const struct lane *lane = shown->lane;
	pen.backdrop = !current                             ? 0
		       : screen->preferences.pane_has_focus ? ON_UNFOCUSED
							    : ON_SELECTED;
	struct pen blank = pen;
	pen_fill(&blank, PLAIN, " ", " ");
	pen_put(&pen, BOLD, current ? ">" : " ");
	pen_take(&pen, shown->pinned ? 0 : lane->depth);
	bool tagged = lane->marks & MARK_TAGGED;
	pen_put(&pen, shown->pinned ? ACCENT : DIM,
		shown->pinned        ? "^"
		: !lane->descendants ? " "
		: lane->open         ? "-"
				     : "+");
	pen_put(&pen, WARNING | BOLD, tagged ? "*" : " ");

	struct buffer name = { 0 };
	const char *short_name = name_in_group(screen->store, lane);
	if (short_name && !shown->pinned)
		buffer_add_text(&name, short_name);
	else
		lane_add_name(lane, &name);
	/* The number is the first thing to go. */
	if (lane->kind < LANE_TRACK && !name.failed &&
	    canvas_width(&screen->canvas, name.data) > pen_room(&pen))
		buffer_truncate(&name, (size_t)(strrchr(name.data, ' ') - name.data));
	unsigned style = lane->kind == LANE_THREAD      ? thread_colour(lane->task)
			 : lane->kind == LANE_TRACK     ? PLAIN
			 : lane->kind == LANE_CHART_ROW ? DIM
							: BOLD;
	pen_fit(&pen,
		tagged                        ? WARNING | BOLD
		: pen.backdrop == ON_SELECTED ? BOLD
					      : style,
		buffer_text(&name));
	buffer_free(&name);
}

/* A function fills all its cells, with as much of its name as they hold. */
static int draw_function(struct screen *screen, struct pen *pen, const struct paint *cell)
{
	struct buffer name = { 0 };
	struct pen box = pen_take(pen, cell->label_width);
	bool coloured = screen->canvas.colours > 0;
	unsigned style = cell->style | (coloured ? SOLID : 0);
	pen_glyph(&box, style, coloured ? "▏" : "[", "[");
	shorten_name(&name, cell->label, (size_t)pen_room(&box));
	if (pen_room(&box) > 1)
		pen_fit(&box, style, buffer_text(&name));
	pen_fill(&box, style, coloured ? " " : "─", coloured ? " " : "=");
	buffer_free(&name);
	return cell->label_width;
}

/* Returns how many cells the label took. */
static int draw_label(struct screen *screen, struct pen *pen, const struct paint *cell, int column)
{
	const struct viewport *view = &screen->view;
	int width = cell->label ? canvas_width(&screen->canvas, cell->label) : 0;
	int cursor = viewport_column(view, view->cursor_ns);
	if (!width || width + 2 > cell->label_width ||
	    (cursor >= column && cursor <= column + width && !view->live) ||
	    is_in_range(view, column) != is_in_range(view, column + width))
		return 0;
	bool plain = !screen->canvas.colours ||
		     canvas_reverses(&screen->canvas, is_in_range(view, column) ? ON_RANGE : 0);
	unsigned style = cell->style | (!plain ? SOLID : is_in_range(view, column) ? ON_RANGE : 0);
	pen_put(pen, style, plain || screen->canvas.ascii ? "[" : " ");
	pen_put(pen, style, cell->label);
	return width + 1;
}

static void draw_cells(struct screen *screen, struct pen pen, const struct paint *cells,
		       bool current)
{
	const struct viewport *view = &screen->view;
	int cursor = view->live ? -1 : viewport_column(view, view->cursor_ns);
	for (int column = 0; column < view->columns;) {
		const struct paint *cell = &cells[column];
		int labelled = cell->is_function && cell->label
				       ? draw_function(screen, &pen, cell)
				       : draw_label(screen, &pen, cell, column);
		column += labelled;
		if (labelled)
			continue;
		unsigned style = cell->style | (column == cursor && current ? ON_SELECTED
						: is_in_range(view, column) ? ON_RANGE
						: column == cursor          ? ON_CURSOR
									    : 0);
		if (!cell->unicode)
			pen_put(&pen, style, " ");
		else
			pen_glyph(&pen, style,
				  canvas_reverses(&screen->canvas, style) ? cell->ascii
									  : cell->unicode,
				  cell->ascii);
		column++;
	}
}

static void draw_lanes(struct screen *screen)
{
	const struct lanes *lanes = &screen->lanes;
	struct paint *cells = calloc((size_t)screen->view.columns, sizeof(*cells));
	for (int row = 0; cells && row < screen->layout.lanes.height; row++) {
		struct line line = begin_line(screen, screen->layout.lanes, row);
		int index = lanes_index_at(lanes, row);
		if (!index && !lanes->shown.count)
			pen_put(&line.time, DIM,
				lanes->filter[0] ? " No lane matches the filter."
						 : " Nothing has been collected yet.");
		if (index >= (int)lanes->shown.count)
			continue;
		const struct shown_lane *shown = &lanes->shown.items[index];
		draw_name(screen, line.name, shown, index == lanes->list.row);
		lane_paint(screen, shown->lane, shown->pinned || !shown->lane->open, cells);
		draw_cells(screen, line.time, cells, index == lanes->list.row);
		struct label figure =
			fit_figure(lane_figure(screen, shown->lane), pen_room(&line.figure));
		pen_put_last(&line.figure, shown->lane->depth ? PLAIN : BOLD, figure.text);
	}
	free(cells);
}

static void put_legend_entry(struct pen *pen, unsigned style, const char *glyph,
			     const char *meaning)
{
	if (pen_room(pen) < (int)strlen(meaning) + 4)
		return;
	pen_put(pen, PLAIN, " ");
	pen_glyph(pen, style, glyph, glyph);
	pen_printf(pen, DIM, " %s ", meaning);
}

static void draw_legend(struct screen *screen)
{
	static const enum state states[] = { STATE_RUNNING, STATE_RUNNABLE, STATE_BLOCKED,
					     STATE_SLEEPING };
	const struct lanes *lanes = &screen->lanes;
	struct pen pen = pen_at(&screen->canvas, screen->layout.legend, 0);
	char text[TYPED_BYTES + 32];
	int hidden = lanes->list.count - lanes->list.height;
	snprintf(text, sizeof(text), " %d/%d ", lanes->list.row + 1, lanes->list.count);
	if (hidden > 0)
		pen_put_last(&pen, DIM, text);
	snprintf(text, sizeof(text), " filter: %s ", lanes->filter);
	if (lanes->filter[0])
		pen_put_last(&pen, WARNING, text);
	struct pen lead = pen_take(&pen, 2);
	pen_fill(&lead, FRAME, "─", "-");
	for (size_t i = 0; i < COUNT_OF(states); i++)
		put_legend_entry(&pen, state_style(states[i]),
				 state_glyph(states[i], screen->canvas.ascii),
				 state_name(states[i]));
	if (waits_marker_of_kinds(screen->store))
		put_legend_entry(&pen, LOCKED, "L", "lock");
	put_legend_entry(&pen, DIM, "?", "no data");
	put_legend_entry(&pen, BAD | BOLD, "!", "lost");
	if (waits_marker_of_kinds(screen->store))
		put_legend_entry(&pen, LOCKED | BOLD, "2", "waiters");
	pen_fill(&pen, FRAME, "─", "-");
}

void timeline_draw(struct screen *screen)
{
	if (!screen->layout.lanes.height)
		return;
	draw_times(screen);
	draw_ticks(screen);
	draw_lanes(screen);
	draw_legend(screen);
}
