/* Every slice in time order, cut to the range: thread states, and those of other plugins. */
#include <math.h>

#include "query/track_merge.h"
#include "query/waiting.h"

static bool is_state_track(const struct track *track)
{
	return track_has_role(track, LANETOP_ROLE_STATE);
}

static void put_slice(const struct store *store, const struct query *query, const struct feed *feed,
		      struct table *table)
{
	const struct row *row = feed->at.row;
	int64_t start_ns = MAX(row->time_ns, query->from_ns);
	int64_t end_ns = cursor_end_ns(&feed->at);
	if (row->state == STATE_NONE || end_ns <= start_ns ||
	    !filter_has_cpu(&query->filter, row->cpu))
		return;
	if (!table_has_room(table, query->limit))
		return;
	bool is_state = is_state_track(feed->track);
	bool has_priority = is_state && fabs(row->value) < INT32_MAX;
	query_put_task(table, feed->track->task);
	table_put_text(table, state_name(row->state));
	table_put_integer(table, start_ns);
	table_put_integer(table, MIN(end_ns, query->to_ns) - start_ns);
	table_put_if(table, row->cpu >= 0, row->cpu);
	table_put_if(table, has_priority, has_priority ? (int64_t)row->value : 0);
	int64_t khz = row->cpu >= 0 ? cpu_frequency_khz(store, row->cpu, start_ns) : 0;
	table_put_if(table, khz, khz);
	table_put_if(table, is_state && row->tid > 0, row->tid);
	table_put_text(table, feed->track->name);
	struct wait wait = is_state && row->state >= STATE_SLEEPING && feed->track->task
				   ? wait_at(feed->track->task,
					     start_ns + (MIN(end_ns, query->to_ns) - start_ns) / 2)
				   : (struct wait){ 0 };
	table_put_text(table, store_string(store, (wait.row ? wait.row : row)->label));
	table_put_text(table, wait.row ? wait.track->name : NULL);
}

static int run(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		TASK_COLUMNS,
		{ "state", COLUMN_TEXT, 0 },
		{ "start_ns", COLUMN_MOMENT, 0 },
		{ "duration_ns", COLUMN_DURATION, 0 },
		{ "cpu", COLUMN_INTEGER, 0 },
		{ "priority", COLUMN_INTEGER, 0 },
		{ "freq_khz", COLUMN_INTEGER, COLUMN_FOR_SCRIPTS },
		{ "waker_tid", COLUMN_INTEGER, 0 },
		{ "track", COLUMN_TEXT, COLUMN_FOR_SCRIPTS },
		{ "label", COLUMN_TEXT, COLUMN_WIDE },
		{ "wait_kind", COLUMN_TEXT, COLUMN_FOR_SCRIPTS },
	};
	table_add_columns(table, columns, COUNT_OF(columns));
	feed_heap heap = { 0 };
	VEC_EACH(entry, &store->tracks) {
		const struct track *track = *entry;
		if (track->def.kind != LANETOP_TRACK_SLICES ||
		    (track_is_known(track) && !is_state_track(track)) ||
		    !query_has_track(query, track))
			continue;
		table->failed |= !feeds_add(&heap, track, query->from_ns);
		if (track->def.estimated)
			table_mark_estimated(table, "duration_ns");
		if (track->def.estimated >> STATE_RUNNING & 1)
			table_mark_estimated(table, "start_ns");
	}
	for (const struct feed *feed;
	     query->from_ns < query->to_ns && (feed = feeds_first(&heap, query->to_ns)) &&
	     !query_is_cancelled(query);
	     feeds_advance(&heap)) {
		put_slice(store, query, feed, table);
		if (!query->limit && !table_pass_on(table))
			break;
	}
	VEC_FREE(&heap);
	return 0;
}

const struct view view_slices = { "slices", "Every state of every thread, in time order",
				  FILTER_TASKS | FILTER_CPUS, LANETOP_ROLE_STATE, run };
