/*
 * The part of the time axis that is visible, with the cursor and the selected range. This is pure
 * calculation: it uses neither the store nor curses.
 */
#pragma once

#include "query/query.h"

struct viewport {
	struct time_span run; /* All the time that the store holds. */
	bool run_has_ended;
	int columns;
	int64_t from_ns; /* The start of the first column. It is a multiple of step_ns. */
	int64_t step_ns; /* The time that one column covers. */
	bool live;       /* The view follows the newest time. */
	int64_t cursor_ns;
	bool cursor_exact; /* The cursor is on one event, and not just somewhere in a column. */
	struct time_span range; /* The selected range. It is empty if there is none. */
	bool selecting; /* The range is being chosen. It reaches from `anchor` to the cursor. */
	struct time_span anchor;
	int drag_column; /* Where the mouse button went down, or -1 if it is not held. */
};

void viewport_init(struct viewport *view);
/* Call this before each use, with the present extent of the run. */
void viewport_update(struct viewport *view, struct time_span run, int columns);

/* These functions pause a live view, except for viewport_zoom and viewport_set_range. */
void viewport_move(struct viewport *view, int64_t columns);
void viewport_pan(struct viewport *view, int64_t columns);
void viewport_go_to_column(struct viewport *view, int column);
void viewport_go_to(struct viewport *view, int64_t time_ns);
void viewport_zoom(struct viewport *view, bool in);
void viewport_fit(struct viewport *view, struct time_span span);
void viewport_toggle_range(struct viewport *view);
void viewport_set_range(struct viewport *view, struct time_span span);

/* Returns the time that the panes describe: the selected range, or else the visible time. */
struct time_span viewport_selected_span(const struct viewport *view);
/* The same, but a range is cut off at the end of the run. */
struct time_span viewport_selected_past(const struct viewport *view);
/* Returns the time in the cursor's column, clipped to the run. */
struct time_span viewport_cursor_span(const struct viewport *view);
/* Returns the column of a time. That is -1 before the visible time, and `columns` after it. */
int viewport_column(const struct viewport *view, int64_t time_ns);

/* Returns whether a column shows any part of a span. */
static inline bool viewport_column_is_in(const struct viewport *view, int column,
					 struct time_span span)
{
	return span.to_ns > span.from_ns && column >= viewport_column(view, span.from_ns) &&
	       column <= viewport_column(view, span.to_ns - 1);
}

static inline struct time_span viewport_visible_span(const struct viewport *view)
{
	return (struct time_span){ view->from_ns, view->from_ns + view->columns * view->step_ns };
}

static inline bool viewport_has_range(const struct viewport *view)
{
	return view->range.to_ns > view->range.from_ns;
}

/* Returns whether the selected time moves forward by itself as the run goes on. */
static inline bool viewport_follows_run(const struct viewport *view)
{
	return view->live && !viewport_has_range(view);
}
