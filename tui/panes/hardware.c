/* The pane "Hardware events": the counts of the CPU's and the kernel's events, as `lanetop stat`
 * prints them. */
#include "tui/panes/pane.h"
#include "views/counters/stat.h"

#define ROW struct stat_row

static const struct grid_column columns[] = {
	{ AT(event), "EVENT", 16, .stretch = 1 },
	{ AT(count), "COUNT", 16, .style = BOLD },
	{ AT(per_second), "A SECOND", 10, .min_screen_width = 60 },
	{ AT(enabled_pct), "COUNTED", 9, .min_screen_width = 100, .style = DIM },
	{ AT(comment), "MEANING", 20, .stretch = 2, .min_screen_width = 70 },
};

static const struct grid_format tables[] = {
	{ &view_stat, GRID_COLUMNS(columns), .empty_text = "No event was counted in this time." }
};

static bool counts_events(const struct track *track)
{
	return track_has_role(track, LANETOP_ROLE_COUNT);
}

const struct pane_type pane_hardware = {
	TAB_COUNTERS,
	{ "Hardware events" },
	PANE_TABLES(tables),
	.needs_track = counts_events,
	.advice = ADVICE_FOR("counts of events", "What holds up the CPU's pipeline?", "microarch"),
};
