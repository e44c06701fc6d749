/* How often, and for how long at a time, each thread was in each state. */
#include "query/query.h"

struct stays {
	int64_t ns, count, max_ns;
};

/* Slices of one state that follow each other, as on moving to another CPU, are one stay. */
static void count_stays(const struct query *query, const struct track *track, struct stays *stays)
{
	enum state before = STATE_NONE;
	int64_t stay_ns = 0;
	for (struct cursor at = series_from(&track->series, query->from_ns);
	     at.row && at.row->time_ns < query->to_ns && !query_is_cancelled(query);
	     cursor_next(&at)) {
		int64_t end_ns = cursor_end_ns(&at);
		int64_t ns = MIN(end_ns, query->to_ns) - MAX(at.row->time_ns, query->from_ns);
		struct stays *own = &stays[at.row->state];
		if (ns <= 0)
			continue;
		stay_ns = ns + (at.row->state == before ? stay_ns : 0);
		own->ns += ns;
		own->count += at.row->state != before;
		own->max_ns = MAX(own->max_ns, stay_ns);
		before = at.row->state;
	}
}

static int run(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		TASK_COLUMNS,
		{ "state", COLUMN_TEXT, 0 },
		{ "total_ns", COLUMN_DURATION, 0 },
		{ "count", COLUMN_INTEGER, 0 },
		{ "mean_ns", COLUMN_DURATION, 0 },
		{ "max_ns", COLUMN_DURATION, 0 },
	};
	table_add_columns(table, columns, COUNT_OF(columns));
	bool estimated = states_were_lost(store, query, table);
	VEC_EACH(task, &store->tasks) {
		const struct track *track =
			query_has_task(query, *task) ? task_track(*task, LANETOP_ROLE_STATE) : NULL;
		struct stays stays[STATE_COUNT] = { 0 };
		if (track)
			count_stays(query, track, stays);
		for (enum state state = STATE_RUNNING; state <= STATE_BLOCKED; state++) {
			if (!track || !stays[state].count)
				continue;
			estimated |= track->def.estimated >> state & 1;
			query_put_task(table, *task);
			table_put_text(table, state_name(state));
			table_put_integer(table, stays[state].ns);
			table_put_integer(table, stays[state].count);
			table_put_integer(table, stays[state].ns / stays[state].count);
			table_put_integer(table, stays[state].max_ns);
		}
	}
	for (size_t i = (size_t)table_column(table, "total_ns"); estimated && i < COUNT_OF(columns);
	     i++)
		table_mark_estimated(table, columns[i].name);
	table_sort(table, table_column(table, "total_ns"), true);
	return 0;
}

const struct view view_states = {
	"states", "Each thread's stays in each state: their count, mean and longest", FILTER_TASKS,
	LANETOP_ROLE_STATE, run
};
