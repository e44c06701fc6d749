#include "export/page_data.h"

#include "base/text.h"
#include "export/json.h"
#include "query/stacks/naming_notes.h"
#include "query/tracks.h"
#include "query/waiting.h"
#include "views/findings/row.h"

/* The range is divided into this many equal parts, and the page selects among them. */
#define BINS 500
#define MOST_LANES 100
#define MOST_COUNTERS 40
#define NO_BIN (-1) /* [unsampled] is known only for the whole range */

struct tree_node {
	uint32_t parent, function;
};

struct page {
	FILE *out;
	const struct store *store;
	const struct query *query;
	struct table *notes;
	struct stack_reader reader;
	struct map by_stack;
	GROUPS(struct tree_node) nodes; /* their ids count from 1, and 0 is the root */
	const char *gap;                /* what to print before the next item of a list */
};

static void print_key(FILE *out, const char *key, const char *text)
{
	json_print_string(out, label_printf("\"%s\":", key).text, text);
	fputc(',', out);
}

static void begin_list(struct page *page, const char *key)
{
	fprintf(page->out, "\"%s\":[", key);
	page->gap = "";
}

static void begin_item(struct page *page, const char *opening)
{
	fprintf(page->out, "%s%s", page->gap, opening);
	page->gap = ",";
}

static struct query in_bin(const struct query *query, int bin)
{
	struct query part = *query;
	int64_t length_ns = query->to_ns - query->from_ns;
	part.from_ns = query->from_ns + length_ns / BINS * bin + length_ns % BINS * bin / BINS;
	part.to_ns =
		query->from_ns + length_ns / BINS * (bin + 1) + length_ns % BINS * (bin + 1) / BINS;
	return part;
}

/*
 * Returns the leaf of a stack in the tree; or 0 if the filters leave the stack out, or memory ran
 * out.
 */
static uint32_t node_of(struct page *page, const struct weighed_stack *weighed)
{
	struct stack_reader *reader = &page->reader;
	uint64_t key = hash_text(weighed->stack, text_or_empty(weighed->wait));
	const struct map_slot *known = map_find(&page->by_stack, key);
	if (known)
		return (uint32_t)known->number;

	uint32_t node = 0;
	bool ok = stack_read_weighed(reader, weighed);
	bool is_chosen = ok && stack_is_chosen(reader, page->query->children);
	for (size_t i = reader->stack.count; is_chosen && ok && i--;) {
		uint32_t function = reader->stack.items[i].function;
		const struct tree_node *found = GROUP_FOR(&page->nodes, pair_key(node, function),
							  (struct tree_node){ node, function });
		node = found ? (uint32_t)(found - page->nodes.items) + 1 : 0;
		ok = found != NULL;
	}
	page->notes->failed |= !ok || !map_set_number(&page->by_stack, key, node);
	return node;
}

static void print_cells(struct page *page, const struct profile *profile, int bin)
{
	VEC_EACH(weighed, &profile->stacks) {
		bool belongs = (weighed->stack == UNSAMPLED_STACK) == (bin == NO_BIN);
		uint32_t node = belongs ? node_of(page, weighed) : 0;
		if (!node)
			continue;
		begin_item(page, "");
		fprintf(page->out, "%d,%" PRIu32 ",%" PRIu32 ",%.0f", bin,
			weighed->thread ? weighed->thread->def.id : 0, node,
			isfinite(weighed->weight) ? weighed->weight : 0);
	}
}

/* An event's list of cells has four numbers for each cell: bin, thread, node and weight. */
static void print_event(struct page *page, const char *event)
{
	struct query query = *page->query;
	const struct profile *whole = &page->reader.profile;
	query.event = event;
	page->reader.query = &query;
	page->notes->failed |=
		!stack_reader_walk(&page->reader, WALK_BY_THREAD | WALK_UNSAMPLED, NULL, NULL);
	begin_item(page, "{");
	print_key(page->out, "name", event);
	fprintf(page->out, "\"isTime\":%d,\"estimated\":%d,", whole->is_clock, whole->estimated);
	begin_list(page, "cells");
	print_cells(page, whole, NO_BIN);
	for (int bin = 0; !query_will_repeat(&query) && bin < BINS; bin++) {
		struct query part = in_bin(&query, bin);
		SCOPED(profile_free) struct profile profile = { 0 };
		page->notes->failed |= !profile_gather(page->store, &part, true, &profile);
		print_cells(page, &profile, bin);
	}
	fputs("]}", page->out);
	page->gap = ",";
	stack_reader_add_notes(&page->reader, page->notes);
	page->reader.query = page->query;
}

static void print_stacks(struct page *page)
{
	const char *events[MOST_SAMPLED + 1];
	size_t count = events_with_stacks(page->store, events);
	begin_list(page, "events");
	for (size_t i = 0; i < count; i++)
		print_event(page, events[i]);
	fputs("],", page->out);
	/* Each node is two numbers: the distance back to its parent, and its function. */
	begin_list(page, "nodes");
	for (size_t i = 0; i < page->nodes.count; i++) {
		begin_item(page, "");
		fprintf(page->out, "%zu,%" PRIu32, i + 1 - page->nodes.items[i].parent,
			page->nodes.items[i].function);
	}
	fputs("],", page->out);
	begin_list(page, "functions");
	VEC_EACH(function, &page->reader.functions) {
		begin_item(page, "{");
		print_key(page->out, "name", function->symbol);
		json_print_string(page->out, "\"module\":", text_base_name(function->dso_path));
		fputc('}', page->out);
	}
	fputs("],", page->out);
}

/*
 * Prints five percentages for each bin: running, runnable, waiting for a lock, blocked, and in any
 * known state.
 */
static void print_states(const struct page *page, const struct task *thread)
{
	const struct track *track = task_track(thread, LANETOP_ROLE_STATE);
	for (int bin = 0; bin < BINS; bin++) {
		struct query part = in_bin(page->query, bin);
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
	begin_list(page, "threads");
	for (size_t i = 0; i < threads.count; i++) {
		const struct task *thread = threads.items[i].thread;
		begin_item(page, "{");
		print_key(page->out, "name", thread->def.name);
		print_key(page->out, "process", thread->process->def.name);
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
	begin_list(page, "counters");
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
		begin_item(page, "{");
		print_key(page->out, "name", track->name);
		print_key(page->out, "of", track->task ? track->task->def.name : "");
		print_key(page->out, "unit", track_unit(track).text);
		fputs("\"values\":[", page->out);
		for (int bin = 0; bin < BINS; bin++) {
			struct query part = in_bin(page->query, bin);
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
	begin_list(page, "findings");
	EACH_ROW(const struct finding_row, finding, &table)
		json_print_string(page->out, finding == table.rows ? "" : ",",
				  text_or_empty(finding->text));
	if (!table.row_count)
		json_print_string(page->out, "", findings_when_empty(&table));
	fputs("],", page->out);
	page->notes->failed |= table_failed(&table);
}

void page_data_write(FILE *out, const struct store *store, const struct query *query,
		     struct table *notes)
{
	struct page page = { out, store, query, notes,
			     .reader = { store, query, .effort = EFFORT_CHEAP } };
	fprintf(out, "{\"bins\":%d,\"from\":%" PRId64 ",\"to\":%" PRId64 ",", BINS, query->from_ns,
		query->to_ns);
	print_key(out, "target", store_fact(store, FACT_TARGET));
	print_key(out, "host", store_fact(store, FACT_HOST));
	print_key(out, "date", store_fact(store, FACT_DATE));
	print_key(out, "event", query->event ? query->event : "");
	print_stacks(&page);
	print_findings(&page);
	if (!query_will_repeat(query)) {
		print_threads(&page);
		print_counters(&page);
	}
	json_print_notes(out, notes);
	fputc('}', out);
	stack_reader_free(&page.reader);
	map_free(&page.by_stack);
	GROUPS_FREE(&page.nodes);
}
