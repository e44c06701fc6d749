/* The Stalls pane: each time that an event loop stayed away from its poll for long. */
#include "views/latency/stalls.h"
#include "tui/panes/stretch_rows.h"

static const struct grid_column columns[] = {
	STRETCH_GRID_TIME,
	{ offsetof(struct stall_row, usual_ns), "USUAL", 8, 0, 80, .style = DIM },
	STRETCH_GRID_THREAD,
	STRETCH_GRID_CAUSE,
};

static const struct grid_format tables[] = { { &view_stalls, GRID_COLUMNS(columns),
					       "No event loop stalled in this time.",
					       .default_sort = STRETCH_AT(duration_ns) } };

const struct pane_type pane_stalls = {
	TAB_WAITS,
	{ "Stalls" },
	PANE_TABLES(tables),
	sizeof(struct stretch_page),
	.needs_track = track_announces_waits,
	.advice = ADVICE_FOR_WAITS,
	.enter = "go there",
	.ask = stretch_rows_ask,
	.act = stretch_rows_act,
	.highlight = stretch_rows_highlight,
};
