#include "views/cpu/concurrency.h"

#include "query/losses.h"
#include "query/skips.h"
#include "query/stacks/cpu_work.h"
#include "query/stacks/running_count.h"
#include "query/stacks/stack_reader.h"

#define ROW struct concurrency_row
/* There is a row for every count up to the number of CPUs, so that unused CPUs can be seen. */
#define MOST_EMPTY_ROWS 16

struct level {
	int64_t running_ns, active_ns;
	double overhead_ns;
};

struct histogram {
	VEC(struct level) levels; /* indexed by the number of threads */
	int64_t known_ns;
	struct stack_reader reader;
	struct map is_overhead; /* by stack: 1 for no, and 2 for yes */
};

static bool grow_to(struct histogram *histogram, size_t threads)
{
	while (histogram->levels.count <= threads)
		if (!VEC_PUSH(&histogram->levels, (struct level){ 0 }))
			return false;
	return true;
}

static bool add_time(const struct running_count *count, int64_t ns)
{
	struct histogram *histogram = count->user;
	if (!grow_to(histogram, count->active))
		return false;
	histogram->levels.items[count->running].running_ns += ns;
	histogram->levels.items[count->active].active_ns += ns;
	histogram->known_ns += ns;
	return true;
}

static bool add_sample(const struct running_count *count, const struct track *track,
		       const struct row *row)
{
	struct histogram *histogram = count->user;
	struct map_slot *slot = map_insert(&histogram->is_overhead, row->stack);
	(void)track;
	if (!slot || !grow_to(histogram, count->running) ||
	    (!slot->number && !stack_read(&histogram->reader, row->stack)))
		return false;
	if (!slot->number)
		slot->number = stack_overhead_frame(&histogram->reader) ? 2 : 1;
	histogram->levels.items[count->running].overhead_ns +=
		slot->number == 2 && row->value > 0 ? row->value : 0;
	return true;
}

static void run(const struct store *store, const struct query *asked, struct table *table)
{
	static const struct column columns[] = {
		COLUMN(threads, INTEGER, COLUMN_KEY), COLUMN(running_ns, DURATION),
		COLUMN(active_ns, DURATION),          COLUMN(running_pct, PERCENT),
		COLUMN(overhead_ns, DURATION),        COLUMN(cpus, INTEGER),
	};
	TABLE_ADD_COLUMNS(table, columns);
	struct query query = query_of_threads(asked);
	struct cpu_work work;
	table->failed |= !cpu_work_measure(store, &query, &work);
	if (query_will_repeat(&query))
		return;
	bool lost = slices_are_estimated(store, &query, table);
	int64_t cpus = store_fact_number(store, FACT_CPUS);
	struct histogram histogram = { .reader = { store, &query, .effort = EFFORT_CHEAP } };
	struct running_count count = { .passed = add_time,
				       .event = work.sampled_overhead_ns > 0 ? work.event : NULL,
				       .sampled = add_sample,
				       .user = &histogram };
	table->failed |= !grow_to(&histogram, (size_t)CLAMP(cpus, 0, MOST_EMPTY_ROWS)) ||
			 (count.event && !stack_reader_walk(&histogram.reader, 0, NULL, NULL)) ||
			 !running_count_scan(store, &query, &count);
	/*
	 * The overhead that was inferred from unsampled time is spread like the sampled overhead.
	 */
	double scale =
		work.sampled_overhead_ns > 0 ? work.overhead_ns / work.sampled_overhead_ns : 0;
	for (size_t threads = 0; histogram.known_ns && threads < histogram.levels.count;
	     threads++) {
		const struct level *level = &histogram.levels.items[threads];
		double overhead_ns = fmin(level->overhead_ns * scale,
					  (double)threads * (double)level->running_ns);
		TABLE_ADD(table, (int64_t)threads, level->running_ns, level->active_ns,
			  100 * (double)level->running_ns / (double)histogram.known_ns,
			  known_if(work.event, llround(overhead_ns)), known_if(cpus > 0, cpus));
	}
	TABLE_MARK_ESTIMATED(table, lost || count.estimated >> STATE_RUNNING & 1, AT(running_ns),
			     AT(running_pct));
	TABLE_MARK_ESTIMATED(table, lost || count.estimated >> STATE_RUNNABLE & 1, AT(active_ns));
	TABLE_MARK_ESTIMATED(table, work.overhead_ns > 0, AT(overhead_ns));
	VEC_FREE(&histogram.levels);
	map_free(&histogram.is_overhead);
	stack_reader_free(&histogram.reader);
}

const struct view view_concurrency = { "concurrency",
				       "For how long each number of threads ran at once",
				       FILTER_TASKS, LANETOP_ROLE_STATE, .run = run };
