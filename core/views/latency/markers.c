#include "views/latency/markers.h"

#include "query/losses.h"
#include "query/tracks.h"
#include "store/annotation.h"

#define ROW struct marker_row
#define DEEPEST 64

typedef GROUPS(struct marker_row) marker_rows;

/* Nested markers have a track for each depth. The outermost track is the parent of the others. */
static void find_tracks_by_depth(const struct track *track, const struct track **by_depth)
{
	uint32_t outermost = track->def.parent ? track->def.parent : track->def.id;
	VEC_EACH(other, &track->task->tracks)
		if (((*other)->def.id == outermost || (*other)->def.parent == outermost) &&
		    track_depth(*other) < DEEPEST)
			by_depth[track_depth(*other)] = *other;
}

/* The time of a marker inside one of the same name is in that name's total already. */
static bool is_inside_itself(const struct track *const *by_depth, size_t depth, uint32_t label,
			     int64_t time_ns)
{
	while (depth--) {
		const struct row *outer = track_step_at(by_depth[depth], time_ns).row;
		if (outer && outer->label == label)
			return true;
	}
	return false;
}

static bool add_track(const struct store *store, const struct query *query,
		      const struct track *track, marker_rows *rows)
{
	const struct track *by_depth[DEEPEST + 1] = { 0 };
	size_t depth = MIN(track_depth(track), DEEPEST - 1);
	bool is_instant = !track->series.steps;
	int64_t zero_ns = known_if(!is_instant, 0);
	ROW empty = { NULL,   is_instant ? "instant" : "slice", is_instant, 0, zero_ns, zero_ns,
		      zero_ns };
	find_tracks_by_depth(track, by_depth);
	EACH_IN_RANGE(at, track, query) {
		if (at.row->state == STATE_NONE)
			continue;
		empty.name = store_string(store, at.row->label);
		ROW *sum = GROUP_FOR(rows, pair_key(is_instant, at.row->label), empty);
		if (!sum)
			return false;
		sum->count++;
		if (is_instant)
			continue;
		int64_t from_ns = MAX(at.row->time_ns, query->from_ns);
		int64_t ns = query_step_ns(query, &at);
		struct query slice = { .from_ns = from_ns, .to_ns = from_ns + ns };
		struct totals inner = query_totals(&slice, by_depth[depth + 1]);
		sum->total_ns += is_inside_itself(by_depth, depth, at.row->label, from_ns) ? 0 : ns;
		sum->self_ns += ns - totals_known_ns(&inner);
		sum->max_ns = MAX(sum->max_ns, ns);
	}
	return true;
}

static void run(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		COLUMN(name, TEXT, COLUMN_KEY | COLUMN_WIDE),
		COLUMN(count, INTEGER),
		COLUMN(total_ns, DURATION),
		COLUMN(self_ns, DURATION),
		COLUMN(max_ns, DURATION),
		COLUMN(kind, TEXT, COLUMN_KEY),
	};
	TABLE_ADD_COLUMNS(table, columns);
	SCOPED_GROUPS marker_rows rows = { 0 };
	VEC_EACH(track, &store->tracks)
		table->failed |= track_has_markers(*track) && query_has_track(query, *track) &&
				 !add_track(store, query, *track, &rows);
	VEC_EACH(row, &rows)
		table_add_row(table, row);
	table->unmeasured = !track_of_run(store, LANETOP_ROLE_MARKER);
	if (table->unmeasured)
		table_note(table,
			   "No plugin followed markers in this run; add --plugins +markers.");
	TABLE_MARK_ESTIMATED(table, query_lost_events(store, query, LANETOP_ROLE_MARKER), AT(count),
			     AT(total_ns), AT(self_ns), AT(max_ns));
	table_sort(table, AT(count), true);
	table_sort(table, AT(total_ns), true);
}

const struct view view_markers = {
	"markers", "The count, total, self and longest time of the program's own markers",
	FILTER_TASKS, LANETOP_ROLE_MARKER, .run = run
};
