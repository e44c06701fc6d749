#include "views/latency/markers.h"

#include "query/losses.h"
#include "query/tracks.h"
#include "views/latency/nesting.h"

#define ROW struct marker_row

typedef GROUPS(struct marker_row) marker_rows;

static bool add_track(const struct store *store, const struct query *query,
		      const struct track *track, marker_rows *rows)
{
	struct nesting nesting = nesting_of(track);
	bool is_instant = !track->series.steps;
	int64_t zero_ns = known_if(!is_instant, 0);
	ROW empty = { NULL,   is_instant ? "instant" : "slice", is_instant, 0, zero_ns, zero_ns,
		      zero_ns };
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
		struct totals inner = query_totals(&slice, nesting.by_depth[nesting.depth + 1]);
		sum->total_ns += nesting_has_outer(&nesting, at.row->label, from_ns) ? 0 : ns;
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
