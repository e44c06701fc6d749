/* How much of each thread's time it was lightly, moderately or heavily loaded. */
#include "query/query.h"

#define WINDOW_NS (100 * MS)

enum {
	LIGHT,
	MEDIUM,
	HEAVY,
	CLASSES
};

static const struct column columns[] = {
	TASK_COLUMNS,
	{ "light_ns", COLUMN_DURATION, 0 },
	{ "medium_ns", COLUMN_DURATION, 0 },
	{ "heavy_ns", COLUMN_DURATION, 0 },
};
#define FIRST_CLASS_COLUMN 3

/* Windows are counted from the run's start and judged whole, so a class does not depend on the
 * range. */
static void classify(const struct store *store, const struct query *query,
		     const struct series *series, int64_t *ns)
{
	for (int64_t from_ns = query->from_ns;
	     from_ns < query->to_ns && !query_is_cancelled(query);) {
		int64_t start_ns = from_ns - from_ns % WINDOW_NS;
		struct cursor at = series_at(series, start_ns);
		int64_t next_ns = at.row ? cursor_end_ns(&at) : series->blocks.items->first_ns;
		/* All the windows inside one slice are alike. */
		int64_t end_ns = MAX(start_ns + WINDOW_NS, next_ns - next_ns % WINDOW_NS);
		struct totals whole = series_totals(series, start_ns, MIN(end_ns, store->end_ns));
		struct totals part = series_totals(series, from_ns, MIN(end_ns, query->to_ns));
		int64_t running = 100 * whole.ns[STATE_RUNNING];
		int64_t known_ns = totals_known_ns(&whole);
		ns[running < query->light_pct * known_ns   ? LIGHT
		   : running > query->heavy_pct * known_ns ? HEAVY
							   : MEDIUM] += totals_known_ns(&part);
		from_ns = end_ns;
	}
}

static int run(const struct store *store, const struct query *query, struct table *table)
{
	table_add_columns(table, columns, COUNT_OF(columns));
	bool estimated = states_were_lost(store, query, table);
	VEC_EACH(task, &store->tasks) {
		if (!task_is_thread(*task) || !query_has_task(query, *task))
			continue;
		const struct track *track = task_track(*task, LANETOP_ROLE_STATE);
		int64_t ns[CLASSES] = { 0 };
		if (track && track->series.blocks.count) {
			classify(store, query, &track->series, ns);
			estimated |= track->def.estimated >> STATE_RUNNING & 1;
		}
		query_put_task(table, *task);
		for (int i = 0; i < CLASSES; i++)
			table_put_if(table, ns[LIGHT] || ns[MEDIUM] || ns[HEAVY], ns[i]);
	}
	for (int i = 0; i < CLASSES; i++) {
		table_sort(table, FIRST_CLASS_COLUMN + i, true);
		if (estimated)
			table_mark_estimated(table, columns[FIRST_CLASS_COLUMN + i].name);
	}
	return 0;
}

const struct view view_load = { "load",
				"Each thread's time under light, medium and heavy load, by 100 ms",
				FILTER_TASKS, LANETOP_ROLE_STATE, run };
