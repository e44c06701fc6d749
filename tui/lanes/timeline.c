/* Draws the ruler's times and ticks, each lane's name, cells and figure, and the legend. */
#include "tui/lanes/timeline.h"

#include "query/tracks.h"
#include "query/waiting.h"
#include "tui/lanes/paint.h"

#define TICK_COLUMNS 10

/* The three parts of one line of the timeline. */
struct line {
	struct pen name, time, figure;
};

static struct line begin_line(const struct timeline *timeline, struct rect area, int row)
{
	struct pen pen = pen_at(timeline->canvas, area, row);
	struct line line = { .name = pen_take(&pen, timeline->layout->names_width - 1) };
	pen_glyph(&pen, BORDER, "│", "|");
	line.time = pen_take(&pen, timeline->layout->columns);
	pen_glyph(&pen, BORDER, "│", "|");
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

static void draw_times(const struct timeline *timeline)
{
	const struct viewport *view = timeline->view;
	struct line line = begin_line(timeline, timeline->layout->ruler, 0);
	pen_printf(&line.name, DIM, " %s/%s", format_exact_duration(view->step_ns).text,
		   pen_room(&line.name) > 13 ? "column" : "col");
	pen_put_right(&line.figure, DIM, "in");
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

static void draw_ticks(const struct timeline *timeline)
{
	const struct viewport *view = timeline->view;
	struct line line = begin_line(timeline, timeline->layout->ruler, 1);
	int cursor = viewport_column(view, view->cursor_ns);
	struct span range = viewport_selected_past(view);
	if (viewport_has_range(view))
		pen_printf(&line.name, ACCENT | BOLD, " range %s",
			   format_duration(MAX(range.to_ns - range.from_ns, 0)).text);
	pen_put_right(&line.figure, viewport_has_range(view) ? ACCENT : DIM,
		      viewport_has_range(view) ? "range" : "view");
	for (int column = 0; column < view->columns; column++) {
		const char *range_mark = is_in_range(view, column + 1) ? "=" : "]";
		bool tick = is_tick(view, column);
		if (column == cursor)
			pen_put(&line.time, WARNING | BOLD, "v");
		else if (is_in_range(view, column))
			pen_put(&line.time, ACCENT | BOLD,
				is_in_range(view, column - 1) ? range_mark : "[");
		else if (is_in_span(view, timeline->baseline, column))
			pen_put(&line.time, WARNING, "b");
		else
			pen_glyph(&line.time, BORDER, tick ? "┬" : "─", tick ? "+" : "-");
	}
}

/*
 * Returns a track's name without a first word that its group's name already has, or else NULL. For
 * example, "card0 clock" in the group "GPU card0" becomes "clock".
 */
static const char *name_in_group(const struct store *store, const struct track *track)
{
	const struct track *group = map_pointer(&store->tracks_by_id, track->def.parent);
	const char *space = strchr(track->name, ' ');
	if (!group || !space || !track_has_role(group, LANETOP_ROLE_SUMMARY))
		return NULL;
	size_t length = (size_t)(space - track->name);
	return memmem(group->name, strlen(group->name), track->name, length) ? space + 1 : NULL;
}

/*
 * Shortens a figure that is too wide. It first drops a decimal, as in "1.5GHz", and otherwise ends
 * the figure after the unit's prefix, as in "91.2K".
 */
static struct label fit_figure(struct label figure, int room)
{
	char *unit;
	double value = strtod(figure.text, &unit);
	if ((int)strlen(figure.text) <= room || unit == figure.text)
		return figure;
	struct label shorter = label_printf("%.*f%.8s", fabs(value) < 10, value, unit);
	if ((int)strlen(shorter.text) <= room)
		return shorter;
	unit[*unit != '\0'] = '\0';
	return figure;
}

static void draw_name(const struct timeline *timeline, struct pen pen,
		      const struct shown_lane *shown, bool current)
{
	const struct lane *lane = shown->lane;
	pen.background = !current ? 0 : timeline->has_focus ? ON_SELECTED : ON_UNFOCUSED;
	pen_clear(pen);
	pen_put(&pen, BOLD, current ? ">" : " ");
	pen_take(&pen, shown->pinned ? 0 : lane->depth);
	const char *fold_mark = !lane->descendants ? " " : lane->open ? "-" : "+";
	pen_put(&pen, shown->pinned ? ACCENT : DIM, shown->pinned ? "^" : fold_mark);
	pen_put(&pen, WARNING | BOLD, lane->is_tagged ? "*" : " ");

	SCOPED(buffer_free) struct buffer name = { 0 };
	const char *short_name =
		lane->kind == LANE_TRACK ? name_in_group(timeline->store, lane->track) : NULL;
	if (short_name && !shown->pinned)
		buffer_add_text(&name, short_name);
	else
		lane_add_name(lane, &name);
	/* If the name is too long, the number in brackets is dropped first. */
	if (lane->kind < LANE_TRACK && !name.failed &&
	    canvas_width(timeline->canvas, name.data) > pen_room(&pen))
		buffer_truncate(&name, (size_t)(strrchr(name.data, ' ') - name.data));
	unsigned style = lane->kind == LANE_TRACK       ? PLAIN
			 : lane->kind == LANE_CHART_ROW ? DIM
							: BOLD;
	style = lane->kind == LANE_THREAD ? thread_colour(lane->task) : style;
	style = pen.background == ON_SELECTED ? BOLD : style;
	pen_fit(&pen, lane->is_tagged ? WARNING | BOLD : style, buffer_text(&name));
}

/* Draws a function as a box with as much of its name as fits. Returns how many cells that took. */
static int draw_function(struct pen *pen, const struct paint *cell)
{
	struct pen box = pen_take(pen, cell->label_width);
	bool coloured = pen->canvas->colours > 0;
	unsigned style = cell->style | (coloured ? SOLID : 0);
	pen_glyph(&box, style, coloured ? "▏" : "[", "[");
	if (pen_room(&box) > 1)
		pen_fit_function(&box, style, cell->label);
	pen_fill(&box, style, coloured ? " " : "─", coloured ? " " : "=");
	return cell->label_width;
}

/*
 * Draws a slice's label, and returns how many cells that took. The label is left out if it does not
 * fit, or if it would hide the cursor or an edge of the range.
 */
static int draw_label(const struct viewport *view, struct pen *pen, const struct paint *cell,
		      int column)
{
	int width = cell->label ? canvas_width(pen->canvas, cell->label) : 0;
	int cursor = viewport_column(view, view->cursor_ns);
	if (!width || width + 2 > cell->label_width ||
	    (cursor >= column && cursor <= column + width && !view->live) ||
	    is_in_range(view, column) != is_in_range(view, column + width))
		return 0;
	unsigned background = is_in_range(view, column) ? ON_RANGE : 0;
	bool plain = !pen->canvas->colours || canvas_reverses(pen->canvas, background);
	unsigned style = cell->style | (plain ? background : SOLID);
	pen_put(pen, style, plain || pen->canvas->ascii ? "[" : " ");
	pen_put(pen, style, cell->label);
	return width + 1;
}

static void draw_cells(const struct viewport *view, struct pen pen, const struct paint *cells,
		       bool current)
{
	int cursor = view->live ? -1 : viewport_column(view, view->cursor_ns);
	for (int column = 0; column < view->columns;) {
		const struct paint *cell = &cells[column];
		int labelled = cell->is_function ? draw_function(&pen, cell)
						 : draw_label(view, &pen, cell, column);
		column += labelled;
		if (labelled)
			continue;
		unsigned background = is_in_range(view, column) ? ON_RANGE
				      : column == cursor        ? ON_CURSOR
								: 0;
		unsigned style =
			cell->style | (column == cursor && current ? ON_SELECTED : background);
		const char *ascii = cell->ascii ? cell->ascii : " ";
		bool uses_unicode = cell->unicode && !canvas_reverses(pen.canvas, style);
		pen_glyph(&pen, style, uses_unicode ? cell->unicode : ascii, ascii);
		column++;
	}
}

static void draw_lanes(const struct timeline *timeline)
{
	const struct viewport *view = timeline->view;
	SCOPED_FREE struct paint *cells = array_new((size_t)view->columns, sizeof(*cells));
	bool has_filter = lanes_filter(timeline->lanes)[0];
	const char *why_empty =
		has_filter ? " No lane matches the filter." : " Nothing has been collected yet.";
	for (int row = 0; cells && row < timeline->layout->lanes.height; row++) {
		struct line line = begin_line(timeline, timeline->layout->lanes, row);
		bool is_current;
		const struct shown_lane *shown = lanes_at(timeline->lanes, row, &is_current);
		if (!row && !shown)
			pen_put(&line.time, DIM, why_empty);
		if (!shown)
			continue;
		const struct lane *lane = shown->lane;
		draw_name(timeline, line.name, shown, is_current);
		lane_paint(timeline->store, view, lane, shown->pinned || !lane->open, cells);
		draw_cells(view, line.time, cells, is_current);
		struct label figure = lane_figure(timeline->store, view, lane);
		pen_put_right(&line.figure, lane->depth ? PLAIN : BOLD,
			      fit_figure(figure, pen_room(&line.figure)).text);
	}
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

static void draw_legend(const struct timeline *timeline)
{
	static const enum state states[] = { STATE_RUNNING, STATE_RUNNABLE, STATE_BLOCKED,
					     STATE_SLEEPING };
	const struct list *list = lanes_list(timeline->lanes);
	const char *filter = lanes_filter(timeline->lanes);
	struct pen pen = pen_at(timeline->canvas, timeline->layout->legend, 0);
	if (list->count > list->height)
		pen_printf_right(&pen, DIM, " %d/%d ", list->row + 1, list->count);
	if (filter[0])
		pen_printf_right(&pen, WARNING, " filter: %s ", filter);
	struct pen margin = pen_take(&pen, 2);
	pen_fill(&margin, BORDER, "─", "-");
	for (size_t i = 0; i < COUNT_OF(states); i++)
		put_legend_entry(&pen, state_style(states[i]),
				 state_glyph(states[i], timeline->canvas->ascii),
				 state_name(states[i]));
	if (waits_source_with_kinds(timeline->store))
		put_legend_entry(&pen, LOCKED, "L", "lock");
	put_legend_entry(&pen, DIM, "?", "no data");
	put_legend_entry(&pen, BAD | BOLD, "!", "lost");
	if (waits_source_with_kinds(timeline->store))
		put_legend_entry(&pen, LOCKED | BOLD, "2", "waiters");
	pen_fill(&pen, BORDER, "─", "-");
}

void timeline_draw(const struct timeline *timeline)
{
	if (!timeline->layout->lanes.height)
		return;
	draw_times(timeline);
	draw_ticks(timeline);
	draw_lanes(timeline);
	draw_legend(timeline);
}
