/*
 * The Markers pane: the markers that the program itself has set. Enter limits all panes to the time
 * inside one marker.
 */
#include "views/latency/markers.h"
#include "query/tracks.h"
#include "tui/panes/pane.h"

#define ROW struct marker_row

static void paint_total(struct pen *pen, struct grid_cell cell)
{
	pen_bar(pen, COUNTER, cell.value / (double)(cell.table->to_ns - cell.table->from_ns));
}

static const struct grid_column columns[] = {
	{ AT(total_ns), "TOTAL", 8, .style = BOLD },
	{ AT(self_ns), "SELF", 8, .min_screen_width = 50 },
	{ AT(count), "COUNT", 8, .style = PLAIN },
	{ AT(max_ns), "LONGEST", 9, .min_screen_width = 60 },
	{ AT(total_ns), "OF THE TIME", 11, 1, 80, .paint = paint_total },
	{ AT(name), "MARKER", 14, .stretch = 3 },
};

static const struct grid_format tables[] = { { &view_markers, GRID_COLUMNS(columns),
					       "There are no markers in this time.",
					       .default_sort = AT(total_ns) } };

static bool act(struct pane *pane, enum action action)
{
	const ROW *row = pane_row(pane);
	if ((action != ACTION_ENTER && action != ACTION_NARROW) || !row ||
	    (row->is_instant && action == ACTION_ENTER))
		return pane_act(pane, action);
	struct filter filter = selection_filter(pane->selection);
	filter.marker = arena_copy_text(&pane->selection->memory, row->name);
	if (row->is_instant)
		ui_warn(pane->ui, "This marker is an instant, so there is no time inside it.");
	else if (selection_push_filter(pane->selection, filter, filter.marker))
		pane->request =
			(struct pane_request){ .link.view = &view_hotspots, .can_return = true };
	return true;
}

static struct highlight highlight(const struct pane *pane)
{
	const ROW *row = pane_row(pane);
	return highlight_of(HIGHLIGHT_MARKER, row ? row->name : NULL);
}

const struct pane_type pane_markers = {
	TAB_GRAPHICS,
	{ "Markers" },
	PANE_TABLES(tables),
	.needs_track = track_has_markers,
	.advice = "A program sets markers with lanetop/markers.h. To collect them, launch it with "
		  "--plugins +markers.",
	.enter = "what ran inside",
	.act = act,
	.highlight = highlight,
};
