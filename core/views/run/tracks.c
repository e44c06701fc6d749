/* The view tracks: sums up each track that no other view describes, going only by its kind. */

#include "query/tracks.h"
#include "views/views.h"

struct track_summary_row {
	const char *track, *role, *kind, *unit, *plugin;
	int64_t count, busy_ns, mean_ns, max_ns;
	double per_second, weight;
	struct task_cells task;
};
#define ROW struct track_summary_row

static const struct column columns[] = {
	COLUMN(track, TEXT, COLUMN_KEY),
	COLUMN(role, TEXT),
	COLUMN(kind, TEXT, COLUMN_KEY),
	COLUMN(count, INTEGER),
	COLUMN(busy_ns, DURATION),
	COLUMN(per_second, REAL),
	COLUMN(mean_ns, DURATION),
	COLUMN(max_ns, DURATION),
	COLUMN(weight, QUANTITY),
	COLUMN(unit, TEXT, COLUMN_KEY | COLUMN_UNIT),
	COLUMN(plugin, TEXT),
	TASK_COLUMNS,
};

static void add_track(const struct store *store, const struct query *query,
		      const struct track *track, struct table *table)
{
	struct totals totals = query_totals(query, track);
	struct track_activity activity = track_activity(store, query, track);
	bool is_slices = track->def.kind == LANETOP_TRACK_SLICES;
	bool is_samples = track->def.kind == LANETOP_TRACK_SAMPLES;
	const char *kind = is_slices ? "slices" : is_samples ? "samples" : "instants";
	int64_t count = 0;
	for (int state = 0; state < STATE_NONE; state++)
		count += totals.count[state];
	TABLE_ADD(table, track->name, track->role, kind, track->unit, track->source, .count = count,
		  .busy_ns = known_if(is_slices, totals_known_ns(&totals)),
		  .mean_ns = known_if(is_slices && activity.count, activity.mean_ns),
		  .max_ns = known_if(is_slices && activity.count, activity.max_ns),
		  .per_second = activity.per_second, .weight = is_samples ? totals.sum : NAN,
		  .task = task_cells(track->task));
}

static void run(const struct store *store, const struct query *query, struct table *table)
{
	TABLE_ADD_COLUMNS(table, columns);
	VEC_EACH(track, &store->tracks)
		if ((*track)->def.kind >= LANETOP_TRACK_SLICES && !track_is_known(*track) &&
		    query_has_track(query, *track))
			add_track(store, query, *track, table);
	table_sort(table, AT(count), true);
}

const struct view view_tracks = { "tracks",
				  "Counts of the slices, samples and instants of other plugins",
				  FILTER_TASKS, .run = run };
