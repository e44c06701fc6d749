/* Moves, zooms and fits the visible time, and keeps the cursor inside it. */
#include "tui/state/viewport.h"

#define FINEST_STEP_NS 100
#define COARSEST_STEP_NS (1000000 * SECOND)

/*
 * The allowed column widths within one power of ten, in tenths. Zooming uses the coarse list.
 * Fitting uses the fine list, which leaves less of the screen unused.
 */
static const int zoom_steps[] = { 10, 20, 50, 0 };
static const int fit_steps[] = { 10, 12, 15, 20, 25, 30, 40, 50, 60, 80, 0 };

/*
 * Returns the smallest step that is at least least_ns, and stores the next smaller step in
 * *below_ns.
 */
static int64_t step_from(const int *steps, int64_t least_ns, int64_t *below_ns)
{
	*below_ns = FINEST_STEP_NS;
	for (int64_t tenth_ns = FINEST_STEP_NS / 10;; tenth_ns *= 10)
		for (const int *step = steps; *step; step++) {
			if (*step * tenth_ns >= MIN(least_ns, COARSEST_STEP_NS))
				return *step * tenth_ns;
			*below_ns = *step * tenth_ns;
		}
}

static int64_t align(const struct viewport *view, int64_t time_ns)
{
	return time_ns - time_ns % view->step_ns;
}

static int64_t last_moment(const struct viewport *view)
{
	return MAX(view->run.to_ns - 1, view->run.from_ns);
}

static void scroll_to(struct viewport *view, int64_t from_ns)
{
	int64_t latest_ns = align(view, last_moment(view)) - (view->columns - 1) * view->step_ns;
	view->from_ns = align(view, MAX(MIN(from_ns, latest_ns), view->run.from_ns));
}

/*
 * Keeps the cursor inside the run and on the screen. A range that is being chosen follows the
 * cursor.
 */
static void keep_cursor_visible(struct viewport *view)
{
	view->cursor_ns = CLAMP(view->cursor_ns, view->run.from_ns, last_moment(view));
	int64_t column_ns = align(view, view->cursor_ns);
	scroll_to(view,
		  CLAMP(view->from_ns, column_ns - (view->columns - 1) * view->step_ns, column_ns));
	if (view->selecting) {
		struct time_span cursor = viewport_cursor_span(view);
		if (view->cursor_exact)
			cursor.from_ns = cursor.to_ns = view->cursor_ns;
		view->range = (struct time_span){ MIN(view->anchor.from_ns, cursor.from_ns),
						  MAX(view->anchor.to_ns, cursor.to_ns) };
	}
}

void viewport_init(struct viewport *view)
{
	*view = (struct viewport){
		.columns = 1, .step_ns = 100 * MS, .live = true, .drag_column = -1
	};
}

void viewport_update(struct viewport *view, struct time_span run, int columns)
{
	view->run = run;
	view->columns = columns;
	if (view->live) {
		view->cursor_ns = last_moment(view);
		view->cursor_exact = view->selecting = false;
	}
	keep_cursor_visible(view);
}

static void put_cursor(struct viewport *view, int64_t time_ns, bool exact)
{
	view->live = false;
	view->cursor_ns = time_ns;
	view->cursor_exact = exact;
	keep_cursor_visible(view);
}

void viewport_move(struct viewport *view, int64_t columns)
{
	put_cursor(view,
		   MIN(align(view, view->cursor_ns) + columns * view->step_ns,
		       align(view, last_moment(view))),
		   false);
}

void viewport_pan(struct viewport *view, int64_t columns)
{
	scroll_to(view, view->from_ns + columns * view->step_ns);
	viewport_move(view, columns);
}

void viewport_go_to_column(struct viewport *view, int column)
{
	viewport_move(view,
		      CLAMP(column, 0, view->columns - 1) - viewport_column(view, view->cursor_ns));
}

void viewport_go_to(struct viewport *view, int64_t time_ns)
{
	int column = viewport_column(view, time_ns);
	if (column < 0 || column >= view->columns)
		scroll_to(view, time_ns - view->columns / 2 * view->step_ns);
	put_cursor(view, time_ns, true);
}

void viewport_zoom(struct viewport *view, bool in)
{
	int64_t finer_ns;
	int64_t coarser_ns = step_from(zoom_steps, view->step_ns + !in, &finer_ns);
	bool shows_all = view->step_ns * view->columns >= 2 * (view->run.to_ns - view->run.from_ns);
	if (!in && shows_all && view->step_ns >= 100 * MS)
		return;
	int column = viewport_column(view, view->cursor_ns);
	/*
	 * Zoom in on the middle of the cursor's column, so that the column's contents stay visible.
	 */
	if (in && !view->cursor_exact && !view->live)
		view->cursor_ns = align(view, view->cursor_ns) + view->step_ns / 2;
	view->step_ns = in ? finer_ns : coarser_ns;
	scroll_to(view, align(view, view->cursor_ns) - column * view->step_ns);
	keep_cursor_visible(view);
}

void viewport_fit(struct viewport *view, struct time_span span)
{
	int64_t below_ns;
	view->step_ns = step_from(fit_steps,
				  (span.to_ns - span.from_ns + view->columns - 1) / view->columns,
				  &below_ns);
	while (align(view, span.from_ns) + view->columns * view->step_ns < span.to_ns &&
	       view->step_ns < COARSEST_STEP_NS)
		view->step_ns = step_from(fit_steps, view->step_ns + 1, &below_ns);
	int64_t spare = view->columns - (span.to_ns - align(view, span.from_ns) + view->step_ns -
					 1) / view->step_ns;
	scroll_to(view, align(view, span.from_ns) - spare / 2 * view->step_ns);
	view->selecting = false;
	put_cursor(view, CLAMP(view->cursor_ns, span.from_ns, MAX(span.to_ns - 1, span.from_ns)),
		   view->cursor_exact);
}

void viewport_toggle_range(struct viewport *view)
{
	view->selecting = !view->selecting;
	view->anchor = view->cursor_exact
			       ? (struct time_span){ view->cursor_ns, view->cursor_ns + 1 }
			       : viewport_cursor_span(view);
	put_cursor(view, view->cursor_ns, view->cursor_exact);
}

void viewport_set_range(struct viewport *view, struct time_span span)
{
	view->selecting = false;
	view->range = span;
}

struct time_span viewport_selected_span(const struct viewport *view)
{
	if (viewport_has_range(view))
		return view->range;
	return (struct time_span){ MAX(view->from_ns, view->run.from_ns),
				   MIN(viewport_visible_span(view).to_ns, view->run.to_ns) };
}

struct time_span viewport_selected_past(const struct viewport *view)
{
	struct time_span span = viewport_selected_span(view);
	return (struct time_span){ span.from_ns, MIN(span.to_ns, view->run.to_ns) };
}

struct time_span viewport_cursor_span(const struct viewport *view)
{
	int64_t from_ns = align(view, view->cursor_ns);
	return (struct time_span){ MAX(from_ns, view->run.from_ns),
				   MIN(from_ns + view->step_ns, view->run.to_ns) };
}

int viewport_column(const struct viewport *view, int64_t time_ns)
{
	return time_ns < view->from_ns
		       ? -1
		       : (int)MIN((time_ns - view->from_ns) / view->step_ns, view->columns);
}
