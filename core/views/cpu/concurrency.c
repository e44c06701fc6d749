/* For how long each number of threads ran at once. */
#include <math.h>

#include "query/stacks/cpu_work.h"
#include "query/stacks/running_count.h"
#include "query/stacks/stack_reader.h"

/* Rows are shown up to the number of CPUs, so that the unused ones can be seen. */
#define MOST_EMPTY_ROWS 16

struct level {
	int64_t running_ns, active_ns;
	double overhead_ns;
};

struct histogram {
	VEC(struct level) levels;
	int64_t known_ns;
	struct frames frames;
	struct map is_overhead; /* by stack: 1 for no, 2 for yes */
};

static bool reach(struct histogram *histogram, size_t threads)
{
	while (histogram->levels.count <= threads)
		if (!VEC_PUSH(&histogram->levels, (struct level){ 0 }))
			return false;
	return true;
}

static bool add_time(const struct census *census, int64_t ns)
{
	struct histogram *histogram = census->user;
	if (!reach(histogram, census->active))
		return false;
	histogram->levels.items[census->running].running_ns += ns;
	histogram->levels.items[census->active].active_ns += ns;
	histogram->known_ns += ns;
	return true;
}

static bool add_sample(const struct census *census, const struct track *track,
		       const struct row *row)
{
	struct histogram *histogram = census->user;
	struct map_slot *slot = map_insert(&histogram->is_overhead, row->stack);
	(void)track;
	if (!slot || !reach(histogram, census->running) ||
	    (!slot->number && !frames_expand(&histogram->frames, row->stack)))
		return false;
	if (!slot->number)
		slot->number = frames_overhead(&histogram->frames) ? 2 : 1;
	histogram->levels.items[census->running].overhead_ns +=
		slot->number == 2 && row->value > 0 ? row->value : 0;
	return true;
}

static void put_levels(const struct histogram *histogram, const struct work *work, int64_t cpus,
		       struct table *table)
{
	double scale =
		work->sampled_overhead_ns > 0 ? work->overhead_ns / work->sampled_overhead_ns : 0;
	for (size_t threads = 0; histogram->known_ns && threads < histogram->levels.count;
	     threads++) {
		const struct level *level = &histogram->levels.items[threads];
		table_put_integer(table, (int64_t)threads);
		table_put_integer(table, level->running_ns);
		table_put_integer(table, level->active_ns);
		table_put_real(table,
			       100 * (double)level->running_ns / (double)histogram->known_ns);
		table_put_if(table, work->event,
			     llround(fmin(level->overhead_ns * scale,
					  (double)threads * (double)level->running_ns)));
		table_put_if(table, cpus > 0, cpus);
	}
}

int concurrency_tabulate(const struct store *store, const struct query *query,
			 const struct work *work, struct table *table)
{
	static const struct column columns[] = {
		{ "threads", COLUMN_INTEGER, 0 },      { "running_ns", COLUMN_DURATION, 0 },
		{ "active_ns", COLUMN_DURATION, 0 },   { "running_pct", COLUMN_PERCENT, 0 },
		{ "overhead_ns", COLUMN_DURATION, 0 }, { "cpus", COLUMN_INTEGER, 0 },
	};
	table_add_columns(table, columns, COUNT_OF(columns));
	bool lost = states_were_lost(store, query, table);
	int64_t cpus = store_fact_number(store, FACT_CPUS);
	struct histogram histogram = { .frames = { store, query, EFFORT_CHEAP } };
	struct census census = { .event = work->sampled_overhead_ns > 0 ? work->event : NULL,
				 .passed = add_time,
				 .sampled = add_sample,
				 .user = &histogram };
	int err = reach(&histogram, (size_t)CLAMP(cpus, 0, MOST_EMPTY_ROWS))
			  ? census_take(store, query, &census)
			  : -ENOMEM;
	if (!err)
		put_levels(&histogram, work, cpus, table);
	if (lost || census.estimated >> STATE_RUNNING & 1) {
		table_mark_estimated(table, "running_ns");
		table_mark_estimated(table, "running_pct");
	}
	if (lost || census.estimated >> STATE_RUNNABLE & 1)
		table_mark_estimated(table, "active_ns");
	if (work->overhead_ns > 0)
		table_mark_estimated(table, "overhead_ns");
	VEC_FREE(&histogram.levels);
	map_free(&histogram.is_overhead);
	frames_free(&histogram.frames);
	return err;
}

static int run(const struct store *store, const struct query *query, struct table *table)
{
	struct query of_threads = query_of_threads(query);
	struct work work;
	int err = work_measure(store, &of_threads, &work);
	return err ? err : concurrency_tabulate(store, &of_threads, &work, table);
}

const struct view view_concurrency = { "concurrency",
				       "For how long each number of threads ran at once",
				       FILTER_TASKS, LANETOP_ROLE_STATE, run };
