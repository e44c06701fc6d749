/* The pane "For a CPU": what ran instead while each thread waited for a CPU. */
#include "views/waits/preemptions.h"
#include "tui/panes/thread_rows.h"

static const struct grid_column columns[] = {
	{ offsetof(struct preemption_row, runnable_ns), "WAITED", 8, .style = WARNING },
	{ TASK_AT(tid), "TID", 7, 0, 60, .style = DIM },
	{ TASK_AT(comm), "THREAD", 9, .stretch = 1 },
	{ offsetof(struct preemption_row, by.tid), "BY TID", 7, 0, 60, .style = DIM },
	{ offsetof(struct preemption_row, by.comm), "WHAT RAN INSTEAD", 16, .stretch = 1 },
};

static const struct grid_format tables[] = {
	{ &view_preemptions, GRID_COLUMNS(columns), "No thread waited for a CPU in this time.",
	  .default_sort = offsetof(struct preemption_row, runnable_ns) }
};

const struct pane_type pane_preemptions = {
	TAB_WAITS,
	{ "For a CPU" },
	PANE_TABLES(tables),
	.needs_track = track_has_states,
	.advice = ADVICE_FOR_STATES,
	.enter = "its lane",
	.act = thread_row_act,
	.process = thread_row_process,
	.describe = thread_row_describe,
};
