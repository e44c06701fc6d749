/*
 * The view slices: every thread state, and every slice of other plugins, in time order and cut to
 * the range.
 */

#include "query/track_merge.h"
#include "query/tracks.h"
#include "query/waiting.h"
#include "store/annotation.h"
#include "views/views.h"

struct slice_row {
	struct task_cells task;
	const char *state, *track, *label, *wait_kind;
	int64_t start_ns, duration_ns, cpu, priority, freq_khz, waker_tid;
};
#define ROW struct slice_row

static const struct column columns[] = {
	TASK_COLUMNS,
	COLUMN(state, TEXT, COLUMN_KEY),
	COLUMN(start_ns, MOMENT),
	COLUMN(duration_ns, DURATION),
	COLUMN(cpu, INTEGER, COLUMN_KEY),
	COLUMN(priority, INTEGER),
	COLUMN(freq_khz, INTEGER, COLUMN_FOR_SCRIPTS),
	COLUMN(waker_tid, INTEGER, COLUMN_REFERENCE),
	COLUMN(track, TEXT, COLUMN_KEY | COLUMN_FOR_SCRIPTS),
	COLUMN(label, TEXT, COLUMN_WIDE),
	COLUMN(wait_kind, TEXT, COLUMN_FOR_SCRIPTS),
};

static void add_slice(const struct store *store, const struct query *query,
		      const struct merged_row *slice, struct table *table)
{
	const struct row *row = slice->at.row;
	const struct track *track = slice->track;
	int64_t start_ns = MAX(row->time_ns, query->from_ns);
	int64_t ns = query_step_ns(query, &slice->at);
	if (row->state == STATE_NONE || ns <= 0 || !filter_has_cpu(&query->filter, row->cpu) ||
	    !table_has_room(table, query->limit))
		return;
	bool is_state = track_has_role(track, LANETOP_ROLE_STATE);
	int32_t waker = row_waker(store, track, row);
	int64_t khz = row->cpu >= 0 ? cpu_frequency_khz(store, row->cpu, start_ns) : 0;
	struct wait wait = is_state && row->state >= STATE_SLEEPING && track->task
				   ? wait_at(track->task, start_ns + ns / 2)
				   : (struct wait){ 0 };
	TABLE_ADD(table, task_cells(track->task), state_name(row->state), track->name,
		  .label = store_string(store, (wait.row ? wait.row : row)->label),
		  .wait_kind = wait.row ? wait.track->name : NULL, .start_ns = start_ns,
		  .duration_ns = ns, .cpu = known_if(row->cpu >= 0, row->cpu),
		  .priority =
			  is_state && fabs(row->value) < INT32_MAX ? (int64_t)row->value : UNKNOWN,
		  .freq_khz = known_if(khz, khz), .waker_tid = known_if(waker > 0, waker));
}

static void run(const struct store *store, const struct query *query, struct table *table)
{
	TABLE_ADD_COLUMNS(table, columns);
	track_merge merge = { 0 };
	VEC_EACH(entry, &store->tracks) {
		const struct track *track = *entry;
		if (track->def.kind != LANETOP_TRACK_SLICES ||
		    (track_is_known(track) && !track_has_role(track, LANETOP_ROLE_STATE)) ||
		    !query_has_track(query, track))
			continue;
		table->failed |= !track_merge_add(&merge, track, query);
		TABLE_MARK_ESTIMATED(table, track->def.estimated, AT(duration_ns));
		TABLE_MARK_ESTIMATED(table, track_estimates(track, STATE_RUNNING), AT(start_ns));
	}
	track_merge_fill(&merge, store, query, add_slice, table);
}

const struct view view_slices = { "slices", "Every state of every thread, in time order",
				  FILTER_TASKS | FILTER_CPUS, LANETOP_ROLE_STATE, .run = run };
