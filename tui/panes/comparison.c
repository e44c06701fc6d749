/* How a pane shows its comparison with the baseline. */
#include <math.h>

#include "tui/widgets/grid.h"

/* More time is worse, so it is the warmer colour. What noise could explain has none. */
static void paint_verdict(struct pen *pen, const struct table *table, size_t row)
{
	double points = table_number(table, row, table_column(table, "share_change"));
	if (table_number(table, row, table_column(table, "noise")) > 0) {
		pen_put(pen, DIM, "noise?");
		return;
	}
	struct pen bar = pen_take(
		pen, isnan(points) ? 0 : (int)ceil(fmin(fabs(points) / 50, 1) * pen_room(pen)));
	pen_fill(&bar, points > 0 ? BAD : GOOD, points > 0 ? "+" : "-", points > 0 ? "+" : "-");
}

static const struct grid_column columns[] = {
	{ "share_change", "SHARE", 7, .style = BOLD },
	{ "noise", "", 6, .least_width = 60, .paint = paint_verdict },
	{ "before_pct", "BASE%", 7, .least_width = 110, .style = DIM },
	{ "after_pct", "NOW%", 7, .least_width = 110, .style = DIM },
	{ "before", "BASE", 8, .least_width = 70 },
	{ "after", "NOW", 8, .least_width = 70 },
	{ "change", "CHANGE", 9, .style = BOLD },
	{ "track", "COUNTER", 14, .stretch = 4 },
	{ "comm", "THREAD", 10, .stretch = 1 },
	{ "state", "STATE", 9, .stretch = 1 },
	{ "kind", "KIND", 9, .least_width = 100 },
	{ "object", "OBJECT", 12, .stretch = 2 },
	{ "site", "SITE", 12, .stretch = 2 },
	{ "symbol", "FUNCTION", 16, .stretch = 6 },
	{ "dso", "OBJECT", 12, 1, 100, .style = DIM },
};

const struct grid grid_of_changes = { columns, COUNT_OF(columns), NULL,
				      "Neither time has anything to compare.", false };
