/* Every value of every counter, in time order. */
#include <math.h>

#include "query/query.h"
#include "query/track_merge.h"

static int run(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		{ "start_ns", COLUMN_MOMENT, 0 },
		{ "duration_ns", COLUMN_DURATION, 0 },
		{ "track", COLUMN_TEXT, COLUMN_WIDE },
		{ "value", COLUMN_QUANTITY, 0 },
		{ "unit", COLUMN_TEXT, 0 },
		TASK_COLUMNS,
		{ "id", COLUMN_INTEGER, COLUMN_FOR_SCRIPTS },
	};
	table_add_columns(table, columns, COUNT_OF(columns));
	feed_heap heap = { 0 };
	VEC_EACH(track, &store->tracks)
		if (track_is_counter(*track) && !track_is_bookkeeping(*track) &&
		    query_has_track(query, *track))
			table->failed |= !feeds_add(&heap, *track, query->from_ns);
	for (const struct feed *feed;
	     (feed = feeds_first(&heap, query->to_ns)) && !query_is_cancelled(query);
	     feeds_advance(&heap)) {
		int64_t start_ns = MAX(feed->at.row->time_ns, query->from_ns);
		int64_t end_ns = MIN(cursor_end_ns(&feed->at), query->to_ns);
		if (isnan(feed->at.row->value) || end_ns <= start_ns ||
		    !table_has_room(table, query->limit))
			continue;
		table_put_integer(table, start_ns);
		table_put_integer(table, end_ns - start_ns);
		table_put_text(table, feed->track->name);
		table_put_real(table, feed->at.row->value);
		table_put_text(table, track_unit(feed->track).text);
		query_put_task(table, feed->track->task);
		table_put_integer(table, feed->track->def.id);
		if (!query->limit && !table_pass_on(table))
			break;
	}
	VEC_FREE(&heap);
	return 0;
}

const struct view view_series = { "series", "Every value of every counter, in time order",
				  FILTER_TASKS, NULL, run };
