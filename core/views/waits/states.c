#include "views/waits/states.h"

#include "query/losses.h"
#include "query/skips.h"
#include "query/tracks.h"

#define ROW struct state_row

/* Consecutive slices of one state, as when a thread moves to another CPU, count as one. */
static void add_thread(const struct query *query, const struct track *track, bool lost,
		       struct table *table)
{
	ROW rows[STATE_COUNT] = { 0 };
	enum state before = STATE_NONE;
	int64_t length_ns = 0;
	EACH_IN_RANGE(at, track, query) {
		int64_t ns = query_step_ns(query, &at);
		ROW *row = &rows[at.row->state];
		if (ns <= 0)
			continue;
		length_ns = ns + (at.row->state == before ? length_ns : 0);
		row->total_ns += ns;
		row->count += at.row->state != before;
		row->max_ns = MAX(row->max_ns, length_ns);
		before = at.row->state;
	}
	for (enum state state = STATE_RUNNING; state <= STATE_BLOCKED; state++) {
		const ROW *row = &rows[state];
		TABLE_MARK_ESTIMATED(table, lost || (row->count && track_estimates(track, state)),
				     AT(total_ns), AT(count), AT(mean_ns), AT(max_ns));
		if (row->count)
			TABLE_ADD(table, task_cells(track->task), state_name(state), row->total_ns,
				  row->count, row->total_ns / row->count, row->max_ns);
	}
}

static void run(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		TASK_COLUMNS,           COLUMN(state, TEXT, COLUMN_KEY), COLUMN(total_ns, DURATION),
		COLUMN(count, INTEGER), COLUMN(mean_ns, DURATION),       COLUMN(max_ns, DURATION),
	};
	TABLE_ADD_COLUMNS(table, columns);
	bool lost = slices_are_estimated(store, query, table);
	EACH_CHOSEN_THREAD(thread, store, query) {
		const struct track *track = task_track(*thread, LANETOP_ROLE_STATE);
		if (track)
			add_thread(query, track, lost, table);
	}
	table_sort(table, AT(total_ns), true);
}

const struct view view_states = { "states",
				  "How often each thread entered each state, and for how long",
				  FILTER_TASKS, LANETOP_ROLE_STATE, .run = run };
