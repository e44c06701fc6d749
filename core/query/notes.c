#include "query/notes.h"

#include "query/losses.h"
#include "query/skips.h"
#include "query/usage.h"

static void note_losses(const struct store *store, const struct losses *losses, struct table *table)
{
	const char *recorder = store_fact(store, FACT_RECORDER);
	if (*recorder && (losses->any[GAP_LOST_SAMPLES] || losses->any[GAP_LOST_EVENTS]))
		table_note(table,
			   "%s lost records here, so figures are too low; record at a lower rate, "
			   "or with a larger buffer.",
			   recorder);
	if (!*recorder && losses->any[GAP_LOST_SAMPLES])
		table_note(table,
			   "%" PRId64
			   " samples were lost while lanetop was stopped or could not keep up; "
			   "lower -f, or copy less of each stack with --call-graph dwarf,8192.",
			   losses->count[GAP_LOST_SAMPLES]);
	if (!*recorder && losses->any[GAP_LOST_EVENTS])
		table_note(table,
			   "%" PRId64 " events were lost, so %s of this range is not fully known; "
			   "profile fewer threads, or leave a CPU free for lanetop.",
			   losses->count[GAP_LOST_EVENTS],
			   format_duration(losses->ns[GAP_LOST_EVENTS]).text);
	if (losses->any[GAP_DAMAGED])
		table_note(table,
			   "%s of this range is missing from the file: it is damaged there, or the "
			   "disk could not keep up.",
			   format_duration(losses->ns[GAP_DAMAGED]).text);
	if (losses->ns[GAP_NOT_COLLECTED])
		table_note(table,
			   "%s of this range was not collected by at least one plugin, and is "
			   "missing from that plugin's figures.",
			   format_duration(losses->ns[GAP_NOT_COLLECTED]).text);
}

static void note_skips(const struct store *store, const struct query *query, struct table *table)
{
	int64_t skipped_ns = query_skipped_ns(store, query);
	if (skipped_ns)
		table_note(
			table,
			"To keep to the overhead budget, %.0f%% of this range has only totals and "
			"long waits, and short waits are estimated from the rest; --overhead off "
			"collects everything.",
			100 * (double)skipped_ns / (double)(query->to_ns - query->from_ns));
}

/* Says how the CPU time differs from the sum of the running slices, if it does by much. */
static void note_cpu_time(const struct store *store, const struct query *query, struct table *table)
{
	struct cpu_time time = cpu_time_measure(store, query);
	int64_t least_ns = MAX(10 * MS, time.all.ns / 50);
	if (time.stolen.ns > least_ns)
		table_note(table,
			   "The hypervisor took about %s of the time that threads were running; "
			   "running times include that time, and the CPU time does not.",
			   format_duration(time.stolen.ns).text);
	if (time.switching_ns > least_ns)
		table_note(
			table,
			"The kernel spent %s of the running time on waking threads and switching "
			"to them; totals include that time, and single slices do not.",
			format_duration(time.switching_ns).text);
	if (time.unseen.ns > least_ns)
		table_note(table,
			   "%s of the CPU time is in no thread's running time; the kernel usually "
			   "spends such time on ending processes.",
			   format_duration(time.unseen.ns).text);
}

static void note_filters(const struct view *view, const struct filter *filter, struct table *table)
{
	const struct {
		unsigned kind;
		bool given;
		const char *flag;
	} filters[] = {
		{ FILTER_TASKS, filter->process_ids, "--pids" },
		{ FILTER_TASKS, filter->thread_ids, "--tids" },
		{ FILTER_TASKS, filter->thread_names, "--comms" },
		{ FILTER_CODE, filter->modules, "--dsos" },
		{ FILTER_CODE, filter->functions, "--symbols" },
		{ FILTER_CODE, filter->on_stack, "--focus" },
		{ FILTER_OBJECTS, filter->wait_objects, "--objects" },
		{ FILTER_RUNNING, filter->running, "--running" },
		{ FILTER_CPUS, filter->cpus, "--cpu" },
		{ FILTER_PERCENT, filter->percent_limit > 0, "--percent-limit" },
	};
	for (size_t i = 0; i < COUNT_OF(filters); i++)
		if (filters[i].given && !(view->filters & filters[i].kind))
			table_note(table, "The %s view cannot apply %s, and is not filtered by it.",
				   view->name, filters[i].flag);
}

static void note_range(const struct store *store, const struct query *query, struct table *table)
{
	struct label begin = format_moment(store->begin_ns, MS);
	if (query->from_ns < store->begin_ns && store->pool.spill_error)
		table_note(table,
			   "The time before %s was dropped, since no temporary file could hold it "
			   "(%s); set TMPDIR, or raise memory_limit.",
			   begin.text, strerror(-store->pool.spill_error));
	else if (query->from_ns < store->begin_ns && store->is_from_file)
		table_note(table, "This recording holds its run from %s on.", begin.text);
	else if (query->from_ns < store->begin_ns)
		table_note(table,
			   "The time before %s is no longer in memory; raise memory_limit to keep "
			   "more.",
			   begin.text);
	if (!store_has_times(store) && (query->from_ns || query->to_ns < store->end_ns))
		table_note(table, "This file has no times, so a range has either all of its "
				  "samples or none.");
	if (query->from_ns && query->from_ns >= store->end_ns)
		table_note(table, "The range starts after the run's end at %s, and is empty.",
			   format_moment(store->end_ns, MS).text);
}

void notes_add(const struct store *store, const struct view *view, const struct query *query,
	       struct table *table)
{
	struct query clipped = query_clip(store, query);
	const char *roles = view->filters & FILTER_RUNNING && query_is_off_cpu(query)
				    ? LANETOP_ROLE_SAMPLE "," LANETOP_ROLE_WAIT
				    : view->roles;
	struct losses losses = query_losses(store, &clipped, roles);
	VEC_EACH(remark, &store->remarks)
		table_note(table, "%s", *remark);
	note_losses(store, &losses, table);
	if (roles_include(roles, LANETOP_ROLE_STATE) || roles_include(roles, LANETOP_ROLE_WAIT))
		note_skips(store, &clipped, table);
	if (roles_include(roles, LANETOP_ROLE_STATE) || roles_include(roles, LANETOP_ROLE_SAMPLE))
		note_cpu_time(store, &clipped, table);
	if (store->incomplete)
		table_note(table, "Memory ran out, and some records are missing; free some memory, "
				  "or lower memory_limit.");
	note_range(store, query, table);
	VEC_EACH(note, &store->notes) {
		const char *role = store_string(store, note->role);
		bool of_counters = strcmp(role, LANETOP_ROLE_COUNTERS) == 0;
		if (!note->role ||
		    (of_counters ? view->has_counter_notes : roles_include(roles, role)))
			table_note(table, "%s", store_string(store, note->text));
	}
	note_filters(view, &query->filter, table);
}
