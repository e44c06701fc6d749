/* Draws the ruler's times and ticks, and each lane's name, cells and figure. */
#include "tui/timeline/timeline.h"

#include "query/table.h"
#include "query/tracks.h"
#include "tui/lanes/sums.h"
#include "tui/timeline/frame_graph.h"
#include "tui/timeline/legend.h"
#include "tui/timeline/overview.h"
#include "tui/timeline/paint.h"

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

static bool is_in_range(const struct viewport *view, int column)
{
	return viewport_column_is_in(view, column, view->range);
}

static bool is_tick(const struct viewport *view, int column)
{
	return (view->from_ns / view->step_ns + column) % TICK_COLUMNS == 0;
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

static void draw_times(const struct timeline *timeline)
{
	const struct viewport *view = &timeline->selection->view;
	struct line line = begin_line(timeline, timeline->layout->ruler, 0);
	pen_printf(&line.name, DIM, " %s/%s", format_exact_duration(view->step_ns).text,
		   pen_room(&line.name) > 13 ? "column" : "col");
	pen_put_right(&line.figure, DIM, "over");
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
	const struct viewport *view = &timeline->selection->view;
	struct line line = begin_line(timeline, timeline->layout->ruler, 1);
	int cursor = viewport_column(view, view->cursor_ns);
	struct time_span range = viewport_selected_past(view);
	if (viewport_has_range(view))
		pen_printf(&line.name, ACCENT | BOLD, " range %s",
			   format_duration(MAX(range.to_ns - range.from_ns, 0)).text);
	pen_put_right(&line.figure, viewport_has_range(view) ? ACCENT : DIM,
		      fit_figure(format_duration(MAX(range.to_ns - range.from_ns, 0)),
				 pen_room(&line.figure))
			      .text);
	for (int column = 0; column < view->columns; column++) {
		const char *range_mark = is_in_range(view, column + 1) ? "=" : "]";
		bool tick = is_tick(view, column);
		if (column == cursor)
			pen_put(&line.time, WARNING | BOLD, "v");
		else if (is_in_range(view, column))
			pen_put(&line.time, ACCENT | BOLD,
				is_in_range(view, column - 1) ? range_mark : "[");
		else if (viewport_column_is_in(view, column, timeline->selection->baseline))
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

/* Returns a pen for the room that is left. */
static struct pen draw_name(const struct timeline *timeline, struct pen pen,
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
	/* If the name is too long, its last word, such as the number in brackets, is dropped first.
	 */
	if (lane->kind < LANE_TRACK && !name.failed &&
	    canvas_width(timeline->canvas, name.data) > pen_room(&pen))
		buffer_truncate(&name, (size_t)(strrchr(name.data, ' ') - name.data));
	unsigned style = lane->kind == LANE_TRACK ? PLAIN
			 : lane->kind == LANE_CHART_ROW || lane->kind == LANE_IDLE_THREADS ||
					 lane->kind == LANE_IDLE_PROCESSES
				 ? DIM
				 : BOLD;
	style = lane->kind == LANE_THREAD ? thread_colour(lane->task) : style;
	style = pen.background == ON_SELECTED ? BOLD : style;
	pen_put(&pen, lane->is_tagged ? WARNING | BOLD : style, buffer_text(&name));
	return pen;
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

static bool is_outside_range(const struct viewport *view, int column)
{
	return viewport_has_range(view) && !is_in_range(view, column);
}

/*
 * Draws a slice's label, and returns how many cells that took. The label is left out if it does not
 * fit, or if it would hide the cursor or an edge of the range.
 */
static int draw_label(const struct viewport *view, struct pen *pen, const struct paint *cell,
		      int column, int cursor)
{
	int width = cell->label ? canvas_width(pen->canvas, cell->label) : 0;
	if (!width || width + 2 > cell->label_width ||
	    (cursor > column && cursor <= column + width) ||
	    is_in_range(view, column) != is_in_range(view, column + width) ||
	    (pen->canvas->colours == 256 && is_outside_range(view, column)))
		return 0;
	unsigned background = is_in_range(view, column) && !cell->band ? ON_RANGE : 0;
	bool plain = !pen->canvas->colours || canvas_reverses(pen->canvas, background);
	unsigned style = (cell->band ? cell->band : cell->style) | (plain ? background : SOLID);
	if (cursor == column && !plain)
		pen_glyph(pen, style | BOLD, "┃", "[");
	else
		pen_glyph(pen, style, plain ? "[" : "▏", "[");
	pen_put(pen, style, cell->label);
	return width + 1;
}

/*
 * No background suits both dark and light terminals. So with 256 colours the cursor and the edges
 * of the range are lines, and what lies outside the range is faded.
 */
static void draw_cell(const struct viewport *view, struct pen *pen, const struct paint *cell,
		      int column, bool current)
{
	bool is_cursor = !view->live && column == viewport_column(view, view->cursor_ns);
	bool is_blank = !cell->unicode || cell->unicode[0] == ' ';
	bool fades = is_outside_range(view, column) && pen->canvas->colours == 256;
	unsigned background = is_cursor && current        ? ON_SELECTED
			      : is_in_range(view, column) ? ON_RANGE
							  : 0;
	const char *ascii = cell->ascii ? cell->ascii : " ";
	if (cell->band && is_cursor && current) {
		pen_glyph(pen, cell->band | SOLID | BOLD, "┃", ascii);
	} else if (is_blank && is_cursor) {
		pen_glyph(pen, WARNING | background, "╎", ascii);
	} else if (is_blank && fades &&
		   (is_in_range(view, column - 1) || is_in_range(view, column + 1))) {
		pen_glyph(pen, ACCENT, is_in_range(view, column - 1) ? "▏" : "▕", ascii);
	} else if (fades && cell->style >= BEHIND(1)) {
		pen_glyph(pen, cell->band ? cell->band : cell->style & COLOUR_MASK, "░", ascii);
	} else if (fades && !cell->gap) {
		pen_glyph(pen, cell->band ? cell->band : DIM,
			  cell->band ? "░"
			  : is_blank ? " "
				     : cell->unicode,
			  ascii);
	} else {
		unsigned style = cell->style | (cell->band ? 0 : background);
		bool uses_unicode = cell->unicode && !canvas_reverses(pen->canvas, style);
		pen_glyph(pen, style, uses_unicode ? cell->unicode : ascii, ascii);
	}
}

/* Returns a bit for each kind of gap that it has drawn. */
static unsigned draw_cells(const struct viewport *view, struct pen pen, const struct paint *cells,
			   bool current)
{
	int cursor = view->live || !current ? -1 : viewport_column(view, view->cursor_ns);
	unsigned gaps = 0;
	for (int column = 0; column < view->columns;) {
		const struct paint *cell = &cells[column];
		int labelled = cell->is_box ? draw_function(&pen, cell)
					    : draw_label(view, &pen, cell, column, cursor);
		if (!labelled)
			draw_cell(view, &pen, cell, column, current);
		gaps |= 1U << cell->gap;
		column += MAX(labelled, 1);
	}
	return gaps;
}

static void draw_margins(const struct timeline *timeline, const struct scene *scene,
			 struct line line, const struct shown_lane *shown, bool is_current)
{
	if (!shown->row) {
		line.name = draw_name(timeline, line.name, shown, is_current);
		struct label figure =
			lane_figure(timeline->store, &timeline->selection->view, shown->lane);
		pen_put_right(&line.figure, shown->lane->depth ? PLAIN : BOLD,
			      fit_figure(figure, pen_room(&line.figure)).text);
	}
	if (shown->rows > 1)
		pen_printf_right(&line.name, DIM, " %s", frame_graph_axis(scene, shown).text);
}

static void draw_lanes(const struct timeline *timeline)
{
	const struct viewport *view = &timeline->selection->view;
	const struct layout *layout = timeline->layout;
	SCOPED_FREE struct paint *cells = array_new((size_t)view->columns, sizeof(*cells));
	SCOPED(arena_free) struct arena memory = { 0 };
	SCOPED(map_free) struct map matches = { 0 };
	struct scene scene = { timeline->store,  timeline->selection,
			       timeline->canvas, timeline->frame_budget_ns,
			       &memory,          &matches };
	bool has_filter = lanes_filter(timeline->lanes)[0];
	unsigned gaps = 0;
	for (int row = 0; cells && row < layout->lanes.height; row++) {
		struct line line = begin_line(timeline, layout->lanes, row);
		bool is_current;
		const struct shown_lane *shown = lanes_at(timeline->lanes, row, &is_current);
		if (!row && !shown)
			pen_put(&line.time, DIM,
				has_filter ? " No lane matches the filter."
					   : " Nothing has been collected yet.");
		if (!shown)
			continue;
		draw_margins(timeline, &scene, line, shown, is_current);
		lane_paint(&scene, shown, row % 2 ? BAND_RUNNING_TOO : BAND_RUNNING, cells);
		gaps |= draw_cells(view, line.time, cells, is_current && !shown->row);
	}
	legend_draw(pen_at(timeline->canvas, layout->legend, 0), &scene, timeline->lanes, gaps);
}

static void draw_overview(const struct timeline *timeline)
{
	const struct viewport *view = &timeline->selection->view;
	struct line line = begin_line(timeline, timeline->layout->overview, 0);
	pen_put(&line.name, DIM, " whole run");
	overview_draw(line.time, timeline->store, view);
	pen_put_right(&line.figure, DIM,
		      fit_figure(format_duration(view->run.to_ns - view->run.from_ns),
				 pen_room(&line.figure))
			      .text);
}

void timeline_draw(const struct timeline *timeline)
{
	if (!timeline->layout->lanes.height)
		return;
	if (timeline->layout->overview.height)
		draw_overview(timeline);
	draw_times(timeline);
	draw_ticks(timeline);
	draw_lanes(timeline);
}
