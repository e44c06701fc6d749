/* A lane of frames: each cell is as high as the longest frame in it, and a janky one is marked. */
#include <math.h>
#include <stdlib.h>

#include "query/bins.h"
#include "tui/screen.h"
#include "views/graphics/frames.h"

#define MOST_ROWS_SEEN 4096 /* in one cell */

static const struct row *longest_in(const struct track *track, int64_t from_ns, int64_t to_ns)
{
	const struct row *longest = NULL;
	struct cursor at = series_from(&track->series, from_ns);
	for (int seen = 0; at.row && at.row->time_ns < to_ns && seen < MOST_ROWS_SEEN;
	     seen++, cursor_next(&at))
		if (at.row->state != STATE_NONE &&
		    (!longest || isnan(longest->value) || at.row->value > longest->value))
			longest = at.row;
	return longest;
}

/* A usual frame is half as high as a cell, and neighbours differ in colour. */
void frame_lane_paint(const struct screen *screen, const struct track *track, struct paint *cells)
{
	const struct viewport *view = &screen->view;
	struct bins bins = { view->from_ns, view->step_ns, (size_t)view->columns,
			     calloc((size_t)view->columns, sizeof(struct bin)) };
	if (!bins.items)
		return;
	bins_add_gaps(&bins, screen->store, track, true);
	struct totals all =
		series_totals(&track->series, screen->store->begin_ns, screen->store->end_ns);
	double usual_ns = (double)totals_known_ns(&all) / (double)MAX(all.count[STATE_ACTIVE], 1);
	for (int column = 0; column < view->columns; column++) {
		int64_t from_ns = view->from_ns + column * view->step_ns;
		const struct row *row =
			from_ns < screen->store->end_ns
				? longest_in(track, from_ns, from_ns + view->step_ns)
				: NULL;
		double share = row && row->value > 0 ? row->value / usual_ns / 2 : 0;
		if (bins.items[column].lost)
			cells[column] = (struct paint){ "!", "!", .style = BAD | BOLD };
		else if (row && frame_is_janky(screen->store, row))
			cells[column] = (struct paint){ "J", "J", .style = BAD | SOLID };
		else if (row)
			cells[column] = (struct paint){
				level_glyph(share, false), level_glyph(share, true),
				.style = row->address % 2 && usual_ns > (double)view->step_ns
						 ? PALETTE + 3
						 : GOOD
			};
		else if (bins.items[column].not_collected_ns)
			cells[column] = (struct paint){ "?", "?", .style = DIM };
	}
	free(bins.items);
}

void frame_describe(const struct screen *screen, const struct row *row, struct buffer *out)
{
	buffer_printf(out, "frame %ju", (uintmax_t)row->address);
	if (row->value >= 0 && row->value < (double)LATEST_NS)
		buffer_printf(out, " took %s", format_duration((int64_t)row->value).text);
	if (row->label)
		buffer_printf(out, " (%s)", store_string(screen->store, row->label));
}
