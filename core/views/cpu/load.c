#include "views/cpu/load.h"

#include "query/losses.h"
#include "query/skips.h"
#include "query/tracks.h"

#define ROW struct load_row
#define WINDOW_NS (100 * MS)

/*
 * Windows are counted from the start of the run, and each is classified as a whole, even where the
 * range has only a part of it. So a moment's class does not depend on the range.
 */
static void classify(const struct store *store, const struct query *query,
		     const struct series *series, ROW *row)
{
	for (int64_t from_ns = query->from_ns;
	     from_ns < query->to_ns && !query_is_cancelled(query);) {
		int64_t start_ns = from_ns - from_ns % WINDOW_NS;
		struct cursor at = series_at(series, start_ns);
		int64_t next_ns = at.row ? cursor_end_ns(&at) : series->blocks.items->first_ns;
		/* All the windows inside one slice have the same class, and are taken together. */
		int64_t end_ns = MAX(start_ns + WINDOW_NS, next_ns - next_ns % WINDOW_NS);
		struct totals whole = series_totals(series, start_ns, MIN(end_ns, store->end_ns));
		struct totals part = series_totals(series, from_ns, MIN(end_ns, query->to_ns));
		int64_t running = 100 * whole.ns[STATE_RUNNING];
		int64_t known_ns = totals_known_ns(&whole);
		int64_t *class_ns = running < query->light_pct * known_ns   ? &row->light_ns
				    : running > query->heavy_pct * known_ns ? &row->heavy_ns
									    : &row->medium_ns;
		*class_ns += totals_known_ns(&part);
		from_ns = end_ns;
	}
}

static void run(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = { TASK_COLUMNS, COLUMN(light_ns, DURATION),
						 COLUMN(medium_ns, DURATION),
						 COLUMN(heavy_ns, DURATION) };
	TABLE_ADD_COLUMNS(table, columns);
	bool estimated = slices_are_estimated(store, query, table);
	EACH_CHOSEN_THREAD(thread, store, query) {
		const struct track *track = task_track(*thread, LANETOP_ROLE_STATE);
		ROW row = { .task = task_cells(*thread) };
		if (track && track->series.blocks.count) {
			classify(store, query, &track->series, &row);
			estimated |= track_estimates(track, STATE_RUNNING);
		}
		if (!row.light_ns && !row.medium_ns && !row.heavy_ns)
			row.light_ns = row.medium_ns = row.heavy_ns = UNKNOWN;
		table_add_row(table, &row);
	}
	TABLE_MARK_ESTIMATED(table, estimated, AT(light_ns), AT(medium_ns), AT(heavy_ns));
	table_sort(table, AT(light_ns), true);
	table_sort(table, AT(medium_ns), true);
	table_sort(table, AT(heavy_ns), true);
}

const struct view view_load = {
	"load", "Each thread's time under light, medium and heavy load, in windows of 100 ms",
	FILTER_TASKS, LANETOP_ROLE_STATE, .run = run
};
