#include "export/html/data.h"

#include "export/html/page.h"
#include "query/stacks/profile.h"
#include "query/tracks.h"
#include "query/waiting.h"
#include "views/findings/row.h"

#define MOST_LANES 100
#define MOST_COUNTERS 40

/*
 * Prints five percentages for each bin: running, runnable, waiting for a lock, blocked, and in any
 * known state.
 */
static void print_states(const struct page *page, const struct task *thread)
{
	const struct track *track = task_track(thread, LANETOP_ROLE_STATE);
	for (int bin = 0; bin < BINS; bin++) {
		struct query part = page_bin(page->query, bin);
		struct totals totals = query_totals(&part, track);
		int64_t lock_ns = MIN(waits_total_ns(page->store, &part, thread, WAITS_LOCK),
				      totals.ns[STATE_SLEEPING]);
		int64_t parts_ns[] = { totals.ns[STATE_RUNNING], totals.ns[STATE_RUNNABLE], lock_ns,
				       totals.ns[STATE_BLOCKED], totals_known_ns(&totals) };
		double length_ns = (double)MAX(part.to_ns - part.from_ns, 1);
		for (size_t i = 0; i < COUNT_OF(parts_ns); i++)
			fprintf(page->out, "%s%.1f", bin || i ? "," : "",
				100 * (double)parts_ns[i] / length_ns);
	}
}

struct ranked {
	const struct task *thread;
	int64_t running_ns; /* -1 without states */
};

static int by_running(const void *a, const void *b)
{
	return ORDER(((const struct ranked *)b)->running_ns,
		     ((const struct ranked *)a)->running_ns);
}

static void print_threads(struct page *page)
{
	SCOPED_VEC VEC(struct ranked) threads = { 0 };
	VEC_EACH(task, &page->store->tasks) {
		const struct track *states = task_track(*task, LANETOP_ROLE_STATE);
		bool has_lane = states && query_has_task(page->query, *task);
		int64_t running_ns =
			has_lane ? query_totals(page->query, states).ns[STATE_RUNNING] : -1;
		if (task_is_thread(*task))
			page->notes->failed |=
				!VEC_PUSH(&threads, (struct ranked){ *task, running_ns });
	}
	VEC_SORT(&threads, by_running);
	page_begin_list(page, "threads");
	for (size_t i = 0; i < threads.count; i++) {
		const struct task *thread = threads.items[i].thread;
		page_begin_item(page, "{");
		page_print_key(page->out, "name", thread->def.name);
		page_print_key(page->out, "process", thread->process->def.name);
		fprintf(page->out, "\"id\":%" PRIu32 ",\"pid\":%d,\"tid\":%d,\"states\":[",
			thread->def.id, thread->def.pid, thread->def.tid);
		if (threads.items[i].running_ns >= 0 && i < MOST_LANES)
			print_states(page, thread);
		else if (threads.items[i].running_ns >= 0)
			table_note(page->notes,
				   "Only the %d busiest threads have lanes on the page; choose "
				   "others with --tids.",
				   MOST_LANES);
		fputs("]}", page->out);
	}
	fputs("],", page->out);
}

static void print_counters(struct page *page)
{
	size_t count = 0;
	page_begin_list(page, "counters");
	VEC_EACH(entry, &page->store->tracks) {
		const struct track *track = *entry;
		if (!query_has_counter(page->query, track) ||
		    !(query_totals(page->query, track).sum > 0))
			continue;
		if (count++ >= MOST_COUNTERS) {
			table_note(page->notes,
				   "Only the first %d counters are on the page; the view series "
				   "has all.",
				   MOST_COUNTERS);
			break;
		}
		page_begin_item(page, "{");
		page_print_key(page->out, "name", track->name);
		page_print_key(page->out, "of", track->task ? track->task->def.name : "");
		page_print_key(page->out, "unit", track_unit(track).text);
		fputs("\"values\":[", page->out);
		for (int bin = 0; bin < BINS; bin++) {
			struct query part = page_bin(page->query, bin);
			struct totals totals = query_totals(&part, track);
			double mean = totals.sum / (double)totals_known_ns(&totals);
			fprintf(page->out, isfinite(mean) ? "%s%.4g" : "%snull", bin ? "," : "",
				mean);
		}
		fputs("]}", page->out);
	}
	fputs("],", page->out);
}

static void print_findings(struct page *page)
{
	SCOPED(table_free) struct table table = { 0 };
	view_findings.run(page->store, page->query, &table);
	page_begin_list(page, "findings");
	EACH_ROW(const struct finding_row, finding, &table)
		json_print_string(page->out, finding == table.rows ? "" : ",",
				  text_or_empty(finding->text));
	if (!table.row_count)
		json_print_string(page->out, "", findings_when_empty(&table));
	fputs("],", page->out);
	page->notes->failed |= table_failed(&table);
}

static bool has_clock_and_waits(const struct store *store, const struct query *query)
{
	struct query on_cpu = query_on_cpu(query);
	const struct track *event = profile_event(store, &on_cpu);
	return event && strcmp(event->unit, "ns") == 0 && waits_source(store);
}

/* Warnings are the notes that a reader must see before any figure. */
static void warn_of_scope(const struct export *export, const struct query *query,
			  struct table *warnings)
{
	const struct store *store = export->store;
	const struct filter *filter = &query->filter;
	const struct query *asked = export->query;
	if (filter->description)
		table_note(warnings, "This report is filtered: %s.", filter->description);
	if (filter->task_count)
		table_note(warnings, "This report is filtered to the lanes that were tagged.");
	if (asked->from_ns > store->begin_ns || asked->to_ns < store->end_ns)
		table_note(warnings, "This report has only the time from %s to %s of the run.",
			   format_moment(asked->from_ns, MS).text,
			   format_moment(MIN(asked->to_ns, store->end_ns), MS).text);
	VEC_EACH(remark, &store->remarks)
		table_note(warnings, "%s", *remark);
}

static void warn_of_options(const struct export *export, const struct query *query,
			    struct table *warnings)
{
	const struct store *store = export->store;
	if (export->printer->unused_flags)
		table_note(warnings, "These options do not apply to an HTML report: %s.",
			   export->printer->unused_flags);
	if (query_is_off_cpu(query) && strcmp(query->event, EVENT_BOTH) == 0 &&
	    !has_clock_and_waits(store, query))
		table_note(warnings,
			   "--event both does not apply, because it needs both samples of "
			   "a clock and the stacks of waits.");
	else if (query_is_off_cpu(query) && !waits_source(store))
		table_note(
			warnings,
			"--event off-cpu does not apply, because the run has no stacks of waits.");
}

void page_data_write(const struct export *export, const struct store *store,
		     const struct query *query, struct table *notes)
{
	FILE *out = export->out;
	struct page page = { out, store, query, .notes = notes };
	const struct baseline *baseline = &export->printer->baseline;
	fprintf(out, "{\"bins\":%d,\"from\":%" PRId64 ",\"to\":%" PRId64 ",", BINS, query->from_ns,
		query->to_ns);
	fprintf(out,
		"\"hasTimes\":%d,\"children\":%d,\"byShare\":%d,\"withSource\":%d,\"tables\":%s,",
		store_has_times(store), query->children, baseline->by_share,
		export->printer->with_source, export->prepared);
	page_print_key(out, "target", store_fact(store, FACT_TARGET));
	page_print_key(out, "host", store_fact(store, FACT_HOST));
	page_print_key(out, "date", store_fact(store, FACT_DATE));
	page_print_key(out, "event", text_or_empty(query->event));
	page_print_stacks(&page);
	print_findings(&page);
	if (!query_will_repeat(query)) {
		print_threads(&page);
		print_counters(&page);
	}
	SCOPED(table_free) struct table warnings = { 0 };
	warn_of_scope(export, query, &warnings);
	warn_of_options(export, query, &warnings);
	warn_of_options(export, query, notes);
	json_print_notes(out, notes);
	fputs(",\"warnings\":{", out);
	json_print_notes(out, &warnings);
	fputs("}}", out);
	notes->failed |= table_failed(&warnings);
}
