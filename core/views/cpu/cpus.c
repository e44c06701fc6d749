#include "views/cpu/cpus.h"

#include "query/losses.h"
#include "query/skips.h"
#include "query/tracks.h"
#include "store/digest.h"

#define ROW struct cpu_row

/* The index is the CPU plus 1, so that index 0 holds the time on a CPU that is not known. */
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

static void add_thread(const struct query *query, const struct track *track, struct table *table)
{
	SCOPED_VEC time_by_cpu times = { 0 };
	table->failed |=
		!series_tally(&track->series, query->from_ns, query->to_ns, add_running, &times);
	for (int cpu = -1; cpu + 1 < (int)times.count; cpu++)
		if (times.items[cpu + 1] > 0 && filter_has_cpu(&query->filter, cpu))
			TABLE_ADD(table, task_cells(track->task), known_if(cpu >= 0, cpu),
				  llround(times.items[cpu + 1]));
	TABLE_MARK_ESTIMATED(table, track_estimates(track, STATE_RUNNING), AT(running_ns));
}

static void run(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = { COLUMN(cpu, INTEGER, COLUMN_KEY), TASK_COLUMNS,
						 COLUMN(running_ns, DURATION) };
	TABLE_ADD_COLUMNS(table, columns);
	TABLE_MARK_ESTIMATED(table,
			     query_lost_events(store, query, LANETOP_ROLE_STATE) ||
				     query_skipped_ns(store, query),
			     AT(running_ns));
	EACH_CHOSEN_THREAD(thread, store, query) {
		const struct track *track = task_track(*thread, LANETOP_ROLE_STATE);
		if (track)
			add_thread(query, track, table);
	}
	table_sort(table, AT(running_ns), true);
}

const struct view view_cpus = { "cpus", "Each thread's time on each CPU",
				FILTER_TASKS | FILTER_CPUS, LANETOP_ROLE_STATE, .run = run };
