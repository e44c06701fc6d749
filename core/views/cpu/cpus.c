/* How long each thread ran on each CPU. */
#include <math.h>

#include "query/query.h"
#include "store/digest.h"

/* Index 0 is for time on a CPU that is not known. */
typedef VEC(double) time_by_cpu;

static bool add_running(void *user, const struct tally *tally)
{
	time_by_cpu *times = user;
	size_t index = (size_t)MAX(tally->cpu + 1, 0);
	if (tally->state != STATE_RUNNING)
		return true;
	while (times->count <= index)
		if (!VEC_PUSH(times, 0))
			return false;
	times->items[index] += tally->weight;
	return true;
}

static void put_thread(const struct query *query, const struct track *track, struct table *table)
{
	time_by_cpu times = { 0 };
	table->failed |=
		!series_tally(&track->series, query->from_ns, query->to_ns, add_running, &times);
	for (int cpu = -1; cpu + 1 < (int)times.count; cpu++) {
		if (times.items[cpu + 1] <= 0 || !filter_has_cpu(&query->filter, cpu))
			continue;
		table_put_if(table, cpu >= 0, cpu);
		query_put_task(table, track->task);
		table_put_integer(table, llround(times.items[cpu + 1]));
	}
	if (track->def.estimated >> STATE_RUNNING & 1)
		table_mark_estimated(table, "running_ns");
	VEC_FREE(&times);
}

static int run(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = { { "cpu", COLUMN_INTEGER, 0 },
						 TASK_COLUMNS,
						 { "running_ns", COLUMN_DURATION, 0 } };
	table_add_columns(table, columns, COUNT_OF(columns));
	if (query_losses(store, query, view_cpus.roles).any[GAP_LOST_EVENTS])
		table_mark_estimated(table, "running_ns");
	VEC_EACH(task, &store->tasks) {
		const struct track *track =
			query_has_task(query, *task) ? task_track(*task, LANETOP_ROLE_STATE) : NULL;
		if (track)
			put_thread(query, track, table);
	}
	table_sort(table, table_column(table, "running_ns"), true);
	return 0;
}

const struct view view_cpus = { "cpus", "Each thread's time on each CPU",
				FILTER_TASKS | FILTER_CPUS, LANETOP_ROLE_STATE, run };
