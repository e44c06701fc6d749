/* The Edits pane: what became of each edited shader, newest first. */
#include "tui/panes/pane.h"
#include "views/graphics/draws.h"
#include "views/graphics/replacements.h"

static const struct grid_format tables[] = { { &view_replacements,
					       .empty_text = "No shader has been edited." } };

static bool has_edits(const struct track *track)
{
	return track_has_role(track, LANETOP_ROLE_REPLACEMENT);
}

static void ask(const struct pane *pane, struct question *question)
{
	(void)pane;
	question->query.filter.marker = NULL;
	question->query.to_ns = FOREVER;
}

static void write_edits(const struct pane *pane, struct lines *lines)
{
	for (size_t i = pane->grid.table->row_count; i--;) {
		const struct replacement_row *row = table_row(pane->grid.table, i);
		lines_add(lines,
			  row->error                       ? BAD
			  : row->frame_after_ns == UNKNOWN ? DIM
							   : PLAIN,
			  "%s", row->summary);
	}
}

static bool act(struct pane *pane, enum action action)
{
	pane->request.link.view = action == ACTION_ENTER ? &view_draws : NULL;
	return action == ACTION_ENTER || pane_act(pane, action);
}

const struct pane_type pane_edits = {
	TAB_GRAPHICS,
	{ "Edits" },
	PANE_TABLES(tables),
	.needs_track = has_edits,
	.advice = "To edit a shader while the program runs, take a snapshot, choose a draw, and "
		  "use the action \"edit_shader\".",
	.enter = "draws",
	.hints = { { ACTION_SNAPSHOT, "snapshot" } },
	.ask = ask,
	.act = act,
	.write = write_edits,
};
