/*
 * The Waits pane: what each thread waited for, and where in the code. Enter shows the call stack.
 */
#include "base/text.h"
#include "tui/panes/stack_page.h"

#define ROW struct wait_row

static const struct grid_column columns[] = {
	{ AT(wait_ns), "WAITED", 8, .style = BOLD },
	{ AT(waits), "WAITS", 7, .min_screen_width = 70 },
	{ AT(max_wait_ns), "LONGEST", 9, .min_screen_width = 100 },
	{ AT(task.tid), "TID", 7, .min_screen_width = 110, .style = DIM },
	{ AT(task.comm), "THREAD", 10, .stretch = 1 },
	{ AT(kind), "KIND", 9, .min_screen_width = 50, .style = ACCENT },
	{ AT(object), "OBJECT", 12, .stretch = 3 },
	{ AT(site), "SITE", 12, 2, 60, .is_function = true },
};

static const struct grid_format tables[] = { { &view_waits, GRID_COLUMNS(columns),
					       "No thread waited in this time.",
					       .default_sort = AT(wait_ns) } };

/* A plugin that follows waits says so with a track that belongs to no task. */
static bool announces_waits(const struct track *track)
{
	return !track->task && track_has_role(track, LANETOP_ROLE_WAIT);
}

static void follow_link(struct pane *pane, const struct pane_link *link)
{
	text_copy(pane->grid.filter, sizeof(pane->grid.filter), text_or_empty(link->name));
}

const struct pane_type pane_waits = { "Waits",
				      "Wait",
				      PANE_TABLES(tables),
				      .needs_track = announces_waits,
				      .open = follow_link,
				      .act = stack_page_act,
				      .describe = stack_page_describe };
