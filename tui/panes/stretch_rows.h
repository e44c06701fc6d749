/*
 * What the panes about slow moments share. Enter on a row that starts with a struct stretch_cells
 * selects its time and its thread for all other panes, and opens a page on where that time went.
 */
#pragma once

#include "tui/panes/pane.h"
#include "views/latency/spending.h"

/* The state of such a pane starts with this. It holds what was selected before the page opened. */
struct stretch_page {
	struct viewport view;
	const uint32_t *tags;
	size_t tag_count;
};

#define STRETCH_AT(member) offsetof(struct stretch_cells, member)
#define STRETCH_GRID_TIME                                              \
	{ STRETCH_AT(duration_ns), "TOOK", 8, .style = BOLD },         \
	{                                                              \
		STRETCH_AT(start_ns), "AT", 10, .min_screen_width = 60 \
	}
#define STRETCH_GRID_THREAD                                                   \
	{ STRETCH_AT(task.tid), "TID", 7, 0, 110, .style = DIM },             \
	{                                                                     \
		STRETCH_AT(task.comm), "THREAD", 9, 1, .min_screen_width = 70 \
	}
#define STRETCH_GRID_CAUSE                                                        \
	{ STRETCH_AT(cause), "MOSTLY", 9, .style = ACCENT },                      \
		{ STRETCH_AT(function), "FUNCTION", 12, 4, .is_function = true }, \
	{                                                                         \
		STRETCH_AT(object), "OBJECT", 10, 2, .min_screen_width = 100      \
	}
/* For a row type ROW with a struct time_cells. */
#define DISTRIBUTION_GRID                                                  \
	{ AT(times.calls), "CALLS", 8, .style = PLAIN },                   \
		{ AT(times.total_ns), "TOTAL", 8, .style = BOLD },         \
		{ AT(times.p50_ns), "MEDIAN", 8, .min_screen_width = 60 }, \
		{ AT(times.p90_ns), "90%", 8, .min_screen_width = 110 },   \
		{ AT(times.p99_ns), "99%", 8, .min_screen_width = 70 },    \
	{                                                                  \
		AT(times.max_ns), "LONGEST", 8, .min_screen_width = 50     \
	}

/* Operations for such a pane. While the page is open, the pane's own table stays as it was. */
void stretch_rows_ask(const struct pane *pane, struct question *question);
bool stretch_rows_act(struct pane *pane, enum action action);
struct highlight stretch_rows_highlight(const struct pane *pane);
