/* The Passes pane: the GPU's render passes. Enter selects a pass's time as the range. */
#include "views/graphics/passes.h"
#include "tui/panes/pane.h"

#define ROW struct pass_row
#define MAX_ROWS 5000

static const struct grid_column columns[] = {
	{ AT(start_ns), "AT", 11, .min_screen_width = 50, .style = DIM },
	{ AT(frame), "FRAME", 7, .style = PLAIN },
	{ AT(gpu_ns), "GPU", 8, .style = BOLD },
	{ AT(pass), "PASS", 14, .stretch = 1 },
};

static const struct grid_format tables[] = {
	{ &view_passes, GRID_COLUMNS(columns),
	  .empty_text = "The GPU finished no render pass in this time." }
};

static bool has_passes(const struct track *track)
{
	return track_has_role(track, LANETOP_ROLE_PASS);
}

static void ask(const struct pane *pane, struct question *question)
{
	(void)pane;
	question->query.limit = MAX_ROWS;
}

static bool act(struct pane *pane, enum action action)
{
	const ROW *row = pane_row(pane);
	if (action != ACTION_ENTER || !row)
		return pane_act(pane, action);
	pane_select_time(pane, row->start_ns, MAX(row->gpu_ns, 1));
	pane->request.link.view = &view_findings;
	return true;
}

static void caption(const struct pane *pane, struct pen *pen)
{
	if (pane->grid.table && pane->grid.table->omitted)
		pen_printf(pen, WARNING, ", the first %d passes", MAX_ROWS);
}

const struct pane_type pane_passes = {
	TAB_GRAPHICS,
	{ "Passes" },
	PANE_TABLES(tables),
	.needs_track = has_passes,
	.advice = ADVICE_FOR_FRAMES,
	.enter = "select its time",
	.ask = ask,
	.act = act,
	.caption = caption,
};
