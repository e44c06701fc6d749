/* Draws the target's use of the CPUs over the whole run, with brackets around the visible time. */
#include "tui/timeline/overview.h"

#include "query/bins.h"
#include "query/tracks.h"

static int64_t step_of(const struct viewport *view)
{
	return MAX((view->run.to_ns - view->run.from_ns + view->columns - 1) / view->columns, 1);
}

int64_t overview_time_at(const struct viewport *view, int column)
{
	return view->run.from_ns + CLAMP(column, 0, view->columns - 1) * step_of(view) +
	       step_of(view) / 2;
}

/* The CPUs' lanes are few, so they are used if there are any. Otherwise the samples are. */
static void measure(struct bins *bins, const struct store *store)
{
	bool has_cpus = track_of_run(store, LANETOP_ROLE_CPU);
	const struct track *sampled = NULL;
	VEC_EACH(track, &store->tracks) {
		if (!has_cpus && !sampled && track_samples_event(*track, NULL))
			sampled = *track;
		if (has_cpus ? !(*track)->task && track_has_role(*track, LANETOP_ROLE_CPU)
			     : sampled && track_samples_event(*track, sampled->name))
			bins_add_track(bins, store, *track);
	}
	for (size_t i = 0; has_cpus && i < bins->count; i++)
		bins->items[i].sum = (double)bin_known_ns(&bins->items[i]);
}

void overview_draw(struct pen pen, const struct store *store, const struct viewport *view)
{
	SCOPED_FREE struct bin *items = array_new((size_t)view->columns, sizeof(*items));
	struct bins bins = { view->run.from_ns, step_of(view), (size_t)view->columns, items };
	if (!items)
		return;
	measure(&bins, store);
	double most = 0;
	for (size_t i = 0; i < bins.count; i++)
		most = fmax(most, items[i].sum);
	struct time_span visible = viewport_visible_span(view);
	int first =
		(int)CLAMP((visible.from_ns - bins.from_ns) / bins.step_ns, 0, view->columns - 2);
	int last = (int)CLAMP((visible.to_ns - 1 - bins.from_ns) / bins.step_ns, first + 1,
			      view->columns - 1);
	for (int column = 0; column < view->columns; column++) {
		double share = most > 0 ? items[column].sum / most * 5 / 8 : 0;
		if (column == first || column == last)
			pen_put(&pen, ACCENT | BOLD, column == first ? "[" : "]");
		else
			pen_glyph(&pen, column > first && column < last ? ACCENT : BORDER,
				  level_glyph(share, false), level_glyph(share, true));
	}
}
