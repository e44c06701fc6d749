/* Which stretch of time is on the screen, with the cursor and the range. It knows no store and no
 * curses. */
#ifndef TUI_STATE_VIEWPORT_H
#define TUI_STATE_VIEWPORT_H

#include <stdbool.h>

#include "base/util.h"

struct span {
	int64_t from_ns, to_ns;
};

struct viewport {
	struct span run; /* what there is to see */
	int columns;
	int64_t from_ns; /* a multiple of the step */
	int64_t step_ns;
	bool live;
	int64_t cursor_ns;
	bool cursor_exact; /* it is on an event, and not merely in a column */
	struct span range; /* empty if there is none */
	bool selecting;    /* the range runs from the anchor to the cursor */
	struct span anchor;
};

void viewport_init(struct viewport *view);
/* Call before each use, with the run as it is now. */
void viewport_update(struct viewport *view, struct span run, int columns);

/* Each of these pauses a live view, except to zoom and to set the range. */
void viewport_move(struct viewport *view, int64_t columns);
void viewport_pan(struct viewport *view, int64_t columns);
void viewport_go_to_column(struct viewport *view, int column);
void viewport_go_to(struct viewport *view, int64_t time_ns);
void viewport_zoom(struct viewport *view, bool in);
void viewport_fit(struct viewport *view, struct span span);
void viewport_toggle_range(struct viewport *view);
void viewport_set_range(struct viewport *view, struct span span);

/* What the panes describe: the range, or else the visible time. */
struct span viewport_subject(const struct viewport *view);
/* The cursor's column, as far as the run covers it. */
struct span viewport_cursor_span(const struct viewport *view);
/* It may lie outside the screen, but not by more than one column. */
int viewport_column(const struct viewport *view, int64_t time_ns);

static inline bool viewport_has_range(const struct viewport *view)
{
	return view->range.to_ns > view->range.from_ns;
}

#endif
