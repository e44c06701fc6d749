#include "views/run/summary.h"

#include "query/losses.h"
#include "query/skips.h"
#include "query/stacks/profile.h"
#include "query/tracks.h"
#include "query/usage.h"

#define ROW struct summary_row

static const struct column columns[] = {
	COLUMN(start_monotonic_ns, INTEGER, COLUMN_FOR_SCRIPTS | COLUMN_REFERENCE),
	COLUMN(duration_ns, DURATION),
	COLUMN(cpu_ns, DURATION),
	COLUMN(processes, INTEGER),
	COLUMN(threads, INTEGER),
	COLUMN(samples, INTEGER),
	COLUMN(truncated_samples, INTEGER),
	COLUMN(lost_samples, INTEGER),
	COLUMN(lost_events, INTEGER),
	COLUMN(own_cpu_ns, DURATION),
	COLUMN(stolen_ns, DURATION, COLUMN_FOR_SCRIPTS),
	COLUMN(unseen_ns, DURATION, COLUMN_FOR_SCRIPTS),
	COLUMN(collected_ns, DURATION, COLUMN_FOR_SCRIPTS),
	COLUMN(cpus, INTEGER),
	COLUMN(event, TEXT, COLUMN_KEY),
	COLUMN(target, TEXT),
	COLUMN(switching_ns, DURATION, COLUMN_FOR_SCRIPTS),
	COLUMN(slowdown_pct, PERCENT),
	COLUMN(skipped_ns, DURATION, COLUMN_FOR_SCRIPTS),
};

static int64_t usage_cell(struct table *table, size_t column, struct usage usage)
{
	TABLE_MARK_ESTIMATED(table, usage.known && usage.estimated, column);
	return known_if(usage.known, usage.ns);
}

static void run(const struct store *store, const struct query *query, struct table *table)
{
	table->one_record = true;
	TABLE_ADD_COLUMNS(table, columns);
	SCOPED(profile_free) struct profile profile = { 0 };
	struct query on_cpu = query_on_cpu(query);
	on_cpu.filter.running = 0;
	table->failed |= !profile_gather(store, &on_cpu, false, &profile);
	struct losses losses = query_losses(store, query, NULL);
	TABLE_MARK_ESTIMATED(table, losses.split, AT(lost_samples), AT(lost_events));

	SCOPED(map_free) struct map processes = { 0 };
	int64_t threads = 0;
	EACH_CHOSEN_THREAD(thread, store, query) {
		threads++;
		table->failed |= !map_insert(&processes, (*thread)->process->def.id);
	}
	struct usage own = usage_by_total(query, track_of_run(store, ROLE_OWN_CPU));
	struct cpu_time time = cpu_time_measure(store, query);
	double slowdown_pct = usage_slowdown_pct(store, query);
	TABLE_MARK_ESTIMATED(table, !isnan(slowdown_pct), AT(slowdown_pct));
	TABLE_ADD(table, .slowdown_pct = slowdown_pct, .skipped_ns = query_skipped_ns(store, query),
		  .start_monotonic_ns = store_fact_number(store, FACT_START),
		  .duration_ns = query->to_ns - query->from_ns,
		  .cpu_ns = usage_cell(table, AT(cpu_ns), time.all),
		  .processes = (int64_t)processes.count, .threads = threads,
		  .samples = known_if(profile.event, profile.samples),
		  .truncated_samples = known_if(profile.event, profile.truncated),
		  .lost_samples = known_if(profile.event, losses.count[GAP_LOST_SAMPLES]),
		  .lost_events = losses.count[GAP_LOST_EVENTS],
		  .own_cpu_ns = usage_cell(table, AT(own_cpu_ns), own),
		  .stolen_ns = usage_cell(table, AT(stolen_ns), time.stolen),
		  .unseen_ns = usage_cell(table, AT(unseen_ns), time.unseen),
		  .switching_ns = known_if(time.all.known, time.switching_ns),
		  .collected_ns = query_collected_ns(store, query, LANETOP_ROLE_STATE),
		  .cpus = known_if(*store_fact(store, FACT_CPUS),
				   store_fact_number(store, FACT_CPUS)),
		  .event = profile.event, .target = store_fact(store, FACT_TARGET));
}

const struct view view_summary = {
	"summary", "The range in one row: time, samples, losses and lanetop's own cost",
	FILTER_TASKS | FILTER_CPUS, .run = run
};
