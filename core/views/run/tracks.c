/* Sums up, by their kind alone, the tracks that no other view describes. */
#include <math.h>

#include "query/query.h"

struct tempo track_tempo(const struct store *store, const struct track *track, int64_t from_ns,
			 int64_t to_ns)
{
	struct tempo tempo = { 0 };
	int64_t length_ns = 0;
	for (struct cursor at = series_from(&track->series, from_ns);
	     at.row && at.row->time_ns < to_ns; cursor_next(&at)) {
		if (at.row->state == STATE_NONE)
			continue;
		int64_t ns = track->series.steps ? MIN(cursor_end_ns(&at), to_ns) -
							   MAX(at.row->time_ns, from_ns)
						 : 0;
		bool begins = !(at.row->flags & ROW_RESUMED) || !tempo.count;
		length_ns = ns + (begins ? 0 : length_ns);
		tempo.count += begins;
		tempo.busy_ns += ns;
		tempo.max_ns = MAX(tempo.max_ns, length_ns);
	}
	int64_t collected_ns = query_collected_ns(store, from_ns, to_ns, NULL);
	tempo.per_second =
		collected_ns ? (double)tempo.count * (double)SECOND / (double)collected_ns : NAN;
	tempo.mean_ns = tempo.busy_ns / MAX(tempo.count, 1);
	return tempo;
}

static void put_track(const struct store *store, const struct query *query,
		      const struct track *track, struct table *table)
{
	struct totals totals = series_totals(&track->series, query->from_ns, query->to_ns);
	bool is_slices = track->def.kind == LANETOP_TRACK_SLICES;
	bool is_samples = track->def.kind == LANETOP_TRACK_SAMPLES;
	int64_t count = 0;
	for (int state = 0; state < STATE_NONE; state++)
		count += totals.count[state];
	table_put_text(table, track->name);
	table_put_text(table, track->role);
	table_put_text(table, is_slices ? "slices" : is_samples ? "samples" : "instants");
	table_put_integer(table, count);
	table_put_if(table, is_slices, totals_known_ns(&totals));
	struct tempo tempo = track_tempo(store, track, query->from_ns, query->to_ns);
	table_put_real(table, tempo.per_second);
	table_put_if(table, is_slices && tempo.count, tempo.mean_ns);
	table_put_if(table, is_slices && tempo.count, tempo.max_ns);
	table_put_real(table, is_samples ? totals.sum : NAN);
	table_put_text(table, track->unit);
	table_put_text(table, track->source);
	query_put_task(table, track->task);
}

static int run(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		{ "track", COLUMN_TEXT, 0 },       { "role", COLUMN_TEXT, 0 },
		{ "kind", COLUMN_TEXT, 0 },        { "count", COLUMN_INTEGER, 0 },
		{ "busy_ns", COLUMN_DURATION, 0 }, { "per_second", COLUMN_REAL, 0 },
		{ "mean_ns", COLUMN_DURATION, 0 }, { "max_ns", COLUMN_DURATION, 0 },
		{ "weight", COLUMN_QUANTITY, 0 },  { "unit", COLUMN_TEXT, 0 },
		{ "plugin", COLUMN_TEXT, 0 },      TASK_COLUMNS,
	};
	table_add_columns(table, columns, COUNT_OF(columns));
	VEC_EACH(track, &store->tracks)
		if ((*track)->def.kind >= LANETOP_TRACK_SLICES && !track_is_known(*track) &&
		    query_has_track(query, *track))
			put_track(store, query, *track, table);
	table_sort(table, table_column(table, "count"), true);
	return 0;
}

const struct view view_tracks = { "tracks",
				  "The slices, samples and instants of other plugins, counted",
				  FILTER_TASKS, NULL, run };
