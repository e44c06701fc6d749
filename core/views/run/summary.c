/* The range in one row. */
#include <math.h>

#include "query/stacks/profile.h"
#include "query/usage.h"

static struct usage cpu_used(const struct store *store, const struct query *query,
			     const struct profile *profile, bool lost_events)
{
	struct usage by_states = usage_by_states(store, query);
	if (by_states.known && !by_states.estimated && !lost_events)
		return by_states;
	struct usage by_total =
		usage_by_total(usage_total_track(store, query), query->from_ns, query->to_ns);
	if (by_total.known)
		return by_total;
	if (by_states.known)
		return (struct usage){ true, true, by_states.ns };
	return (struct usage){ profile->is_clock && profile->samples, true,
			       llround(profile->weight) };
}

static void put_usage(struct table *table, const char *column, struct usage usage)
{
	table_put_if(table, usage.known, usage.ns);
	if (usage.known && usage.estimated)
		table_mark_estimated(table, column);
}

static void put_task_counts(const struct store *store, const struct query *query,
			    struct table *table)
{
	struct map processes = { 0 };
	int64_t threads = 0;
	VEC_EACH(task, &store->tasks)
		if (task_is_thread(*task) && query_has_task(query, *task)) {
			threads++;
			table->failed |= !map_insert(&processes, (*task)->process->def.id);
		}
	table_put_integer(table, (int64_t)processes.count);
	table_put_integer(table, threads);
	map_free(&processes);
}

static int run(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		{ "start_monotonic_ns", COLUMN_INTEGER, COLUMN_FOR_SCRIPTS },
		{ "duration_ns", COLUMN_DURATION, 0 },
		{ "cpu_ns", COLUMN_DURATION, 0 },
		{ "processes", COLUMN_INTEGER, 0 },
		{ "threads", COLUMN_INTEGER, 0 },
		{ "samples", COLUMN_INTEGER, 0 },
		{ "truncated_samples", COLUMN_INTEGER, 0 },
		{ "lost_samples", COLUMN_INTEGER, 0 },
		{ "lost_events", COLUMN_INTEGER, 0 },
		{ "own_cpu_ns", COLUMN_DURATION, 0 },
		{ "stolen_ns", COLUMN_DURATION, COLUMN_FOR_SCRIPTS },
		{ "unseen_ns", COLUMN_DURATION, COLUMN_FOR_SCRIPTS },
		{ "collected_ns", COLUMN_DURATION, COLUMN_FOR_SCRIPTS },
		{ "cpus", COLUMN_INTEGER, 0 },
		{ "event", COLUMN_TEXT, 0 },
		{ "target", COLUMN_TEXT, 0 },
	};
	table->one_record = true;
	table_add_columns(table, columns, COUNT_OF(columns));
	struct profile profile = { 0 };
	struct query on_cpu = query_on_cpu(query);
	on_cpu.filter.running = 0;
	int err = profile_gather(store, &on_cpu, false, &profile);
	struct losses losses = query_losses(store, query, NULL);
	if (losses.split) {
		table_mark_estimated(table, "lost_samples");
		table_mark_estimated(table, "lost_events");
	}

	table_put_integer(table, store_fact_number(store, FACT_START));
	table_put_integer(table, query->to_ns - query->from_ns);
	put_usage(table, "cpu_ns", cpu_used(store, query, &profile, losses.any[GAP_LOST_EVENTS]));
	put_task_counts(store, query, table);
	table_put_if(table, profile.event, profile.samples);
	table_put_if(table, profile.event, profile.truncated);
	table_put_if(table, profile.event, losses.count[GAP_LOST_SAMPLES]);
	table_put_integer(table, losses.count[GAP_LOST_EVENTS]);
	put_usage(table, "own_cpu_ns",
		  usage_by_total(usage_find_track(store, ROLE_OWN_CPU), query->from_ns,
				 query->to_ns));
	put_usage(table, "stolen_ns", usage_stolen(store, query));
	put_usage(table, "unseen_ns", usage_unseen(store, query));
	table_put_integer(
		table, query_collected_ns(store, query->from_ns, query->to_ns, LANETOP_ROLE_STATE));
	table_put_if(table, *store_fact(store, FACT_CPUS), store_fact_number(store, FACT_CPUS));
	table_put_text(table, profile.event);
	table_put_text(table, store_fact(store, FACT_TARGET));
	profile_free(&profile);
	return err;
}

const struct view view_summary = {
	"summary", "The range in one row: time, samples, losses and lanetop's own cost",
	FILTER_TASKS | FILTER_CPUS, NULL, run
};
