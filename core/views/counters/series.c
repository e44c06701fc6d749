/* The view series: every value of every counter, in time order. */

#include "query/track_merge.h"
#include "query/tracks.h"
#include "views/views.h"

struct series_row {
	int64_t start_ns, duration_ns;
	const char *track;
	double value;
	const char *unit;
	struct task_cells task;
	int64_t id;
};
#define ROW struct series_row

static void add_step(const struct store *store, const struct query *query,
		     const struct merged_row *step, struct table *table)
{
	const struct track *track = step->track;
	int64_t ns = query_step_ns(query, &step->at);
	(void)store;
	if (!isnan(step->at.row->value) && ns > 0 && table_has_room(table, query->limit))
		TABLE_ADD(table, MAX(step->time_ns, query->from_ns), ns, track->name,
			  step->at.row->value, track_unit(track).text, task_cells(track->task),
			  track->def.id);
}

static void run(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		COLUMN(start_ns, MOMENT),
		COLUMN(duration_ns, DURATION),
		COLUMN(track, TEXT, COLUMN_KEY | COLUMN_WIDE),
		COLUMN(value, QUANTITY),
		COLUMN(unit, TEXT, COLUMN_KEY | COLUMN_UNIT),
		TASK_COLUMNS,
		COLUMN(id, INTEGER, COLUMN_FOR_SCRIPTS | COLUMN_REFERENCE),
	};
	TABLE_ADD_COLUMNS(table, columns);
	track_merge merge = { 0 };
	VEC_EACH(track, &store->tracks)
		table->failed |=
			query_has_counter(query, *track) && !track_merge_add(&merge, *track, query);
	track_merge_fill(&merge, store, query, add_step, table);
}

const struct view view_series = { "series", "Every value of every counter, in time order",
				  FILTER_TASKS, .run = run };
