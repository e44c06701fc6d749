#include "export/page_data.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "query/stacks/stack_reader.h"
#include "query/waiting.h"

#define BINS 500 /* of time; a range on the page is some of them */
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
	struct frames frames;
	struct map by_stack, by_edge;
	VEC(struct tree_node) nodes; /* their ids count from 1, and 0 is the root */
	const char *gap;             /* before the next item of a list */
};

static void print_key(FILE *out, const char *key, const char *text)
{
	fprintf(out, "\"%s\":", key);
	json_print_string(out, text);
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

/* 0 if the filters leave the stack out, or memory ran out. */
static uint32_t node_of(struct page *page, const struct weighed_stack *weighed, bool *failed)
{
	struct frames *frames = &page->frames;
	uint64_t key = hash_text(weighed->stack, weighed->wait ? weighed->wait : "");
	const struct map_slot *known = map_find(&page->by_stack, key);
	if (known)
		return (uint32_t)known->number;
	uint32_t node = 0;
	*failed |= !frames_expand_weighed(frames, weighed);
	for (size_t i = !*failed && frames_are_chosen(frames, page->query->children)
				? frames->stack.count
				: 0;
	     i--;) {
		uint32_t function = frames->stack.items[i].function;
		struct map_slot *slot = map_insert(&page->by_edge, pair_key(node, function));
		if (slot && !slot->number &&
		    VEC_PUSH(&page->nodes, (struct tree_node){ node, function }))
			slot->number = page->nodes.count;
		node = slot ? (uint32_t)slot->number : 0;
		*failed |= !node;
	}
	*failed |= !map_set_number(&page->by_stack, key, node);
	return node;
}

static bool print_cells(struct page *page, const struct profile *profile, int bin)
{
	bool failed = false;
	VEC_EACH(weighed, &profile->stacks) {
		uint32_t node = (weighed->stack == UNSAMPLED_STACK) == (bin == NO_BIN)
					? node_of(page, weighed, &failed)
					: 0;
		if (!node)
			continue;
		begin_item(page, "");
		fprintf(page->out, "%d,%" PRIu32 ",%" PRIu32 ",%.0f", bin,
			weighed->thread ? weighed->thread->def.id : 0, node,
			isfinite(weighed->weight) ? weighed->weight : 0);
	}
	return !failed;
}

/* Its cells are fours of bin, thread, node and weight. */
static int print_event(struct page *page, const char *event, struct table *notes)
{
	struct query query = *page->query;
	struct profile whole = { 0 };
	query.event = event;
	page->frames.query = &query;
	int err = frames_gather(&page->frames, &whole, true, true);
	begin_item(page, "{");
	print_key(page->out, "name", event);
	fprintf(page->out, "\"isTime\":%d,\"estimated\":%d,", whole.is_clock, whole.estimated);
	begin_list(page, "cells");
	err = err || print_cells(page, &whole, NO_BIN) ? err : -ENOMEM;
	for (int bin = 0; !err && bin < BINS; bin++) {
		struct query part = in_bin(&query, bin);
		struct profile profile = { 0 };
		err = profile_gather(page->store, &part, true, &profile);
		err = err || print_cells(page, &profile, bin) ? err : -ENOMEM;
		profile_free(&profile);
	}
	fputs("]}", page->out);
	page->gap = ",";
	frames_add_notes(&page->frames, &whole, notes);
	page->frames.query = page->query;
	profile_free(&whole);
	return err;
}

static int print_stacks(struct page *page, struct table *notes)
{
	const char *events[MOST_SAMPLED + 1];
	size_t count = sampled_events(page->store, events);
	if (waits_marker(page->store))
		events[count++] = EVENT_OFF_CPU;
	int err = 0;
	begin_list(page, "events");
	for (size_t i = 0; !err && i < count; i++)
		err = print_event(page, events[i], notes);
	fputs("],", page->out);
	/* Twos of the distance to the parent, and the function. */
	begin_list(page, "nodes");
	for (size_t i = 0; i < page->nodes.count; i++) {
		begin_item(page, "");
		fprintf(page->out, "%zu,%" PRIu32, i + 1 - page->nodes.items[i].parent,
			page->nodes.items[i].function);
	}
	fputs("],", page->out);
	begin_list(page, "functions");
	VEC_EACH(function, &page->frames.functions) {
		begin_item(page, "{");
		print_key(page->out, "name", function->symbol);
		fputs("\"module\":", page->out);
		json_print_string(page->out, text_base_name(function->dso_path));
		fputc('}', page->out);
	}
	fputs("],", page->out);
	return err;
}

/* For each bin, the percent running, runnable, waiting for a lock, blocked, and in any known state.
 */
static void print_states(const struct page *page, const struct task *thread)
{
	const struct track *track = task_track(thread, LANETOP_ROLE_STATE);
	for (int bin = 0; bin < BINS; bin++) {
		struct query part = in_bin(page->query, bin);
		struct totals totals = series_totals(&track->series, part.from_ns, part.to_ns);
		int64_t parts_ns[] = { totals.ns[STATE_RUNNING], totals.ns[STATE_RUNNABLE],
				       MIN(waits_total_ns(&part, thread, WAITS_LOCK),
					   totals.ns[STATE_SLEEPING]),
				       totals.ns[STATE_BLOCKED], totals_known_ns(&totals) };
		for (size_t i = 0; i < COUNT_OF(parts_ns); i++)
			fprintf(page->out, "%s%.1f", bin || i ? "," : "",
				100 * (double)parts_ns[i] /
					(double)MAX(part.to_ns - part.from_ns, 1));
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

static int print_threads(struct page *page, struct table *notes)
{
	VEC(struct ranked) threads = { 0 };
	bool whole = true;
	VEC_EACH(task, &page->store->tasks) {
		const struct track *states = task_track(*task, LANETOP_ROLE_STATE);
		if (task_is_thread(*task))
			whole &= VEC_PUSH(
				&threads,
				(struct ranked){ *task,
						 states && query_has_task(page->query, *task)
							 ? series_totals(&states->series,
									 page->query->from_ns,
									 page->query->to_ns)
								   .ns[STATE_RUNNING]
							 : -1 });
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
			table_note(notes,
				   "Only the %d busiest threads have lanes on the page; choose "
				   "others with --tids.",
				   MOST_LANES);
		fputs("]}", page->out);
	}
	fputs("],", page->out);
	VEC_FREE(&threads);
	return whole ? 0 : -ENOMEM;
}

static void print_counters(struct page *page, struct table *notes)
{
	size_t count = 0;
	begin_list(page, "counters");
	VEC_EACH(entry, &page->store->tracks) {
		const struct track *track = *entry;
		if (!track_is_counter(track) || track_is_bookkeeping(track) ||
		    !query_has_track(page->query, track) ||
		    !(series_totals(&track->series, page->query->from_ns, page->query->to_ns).sum >
		      0))
			continue;
		if (count++ >= MOST_COUNTERS) {
			table_note(notes,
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
			struct totals totals =
				series_totals(&track->series, part.from_ns, part.to_ns);
			double mean = totals_known_ns(&totals)
					      ? totals.sum / (double)totals_known_ns(&totals)
					      : NAN;
			fprintf(page->out, isfinite(mean) ? "%s%.4g" : "%snull", bin ? "," : "",
				mean);
		}
		fputs("]}", page->out);
	}
	fputs("],", page->out);
}

static int print_findings(struct page *page)
{
	struct table table = { 0 };
	int err = query_run(page->store, &view_findings, page->query, &table);
	begin_list(page, "findings");
	for (size_t row = 0; row < table_rows(&table); row++) {
		begin_item(page, "");
		json_print_string(page->out, table_word(&table, row, "text"));
	}
	fputs("],", page->out);
	table_free(&table);
	return err;
}

int page_data_write(FILE *out, const struct store *store, const struct query *query,
		    struct table *notes)
{
	struct page page = { out, store, query, .frames = { store, query, EFFORT_CHEAP } };
	fprintf(out, "{\"bins\":%d,\"from\":%" PRId64 ",\"to\":%" PRId64 ",", BINS, query->from_ns,
		query->to_ns);
	print_key(out, "target", store_fact(store, FACT_TARGET));
	print_key(out, "host", store_fact(store, FACT_HOST));
	print_key(out, "date", store_fact(store, FACT_DATE));
	print_key(out, "event", query->event ? query->event : "");
	int err = print_findings(&page);
	if (!err)
		err = print_stacks(&page, notes);
	if (!err)
		err = print_threads(&page, notes);
	print_counters(&page, notes);
	begin_list(&page, "notes");
	VEC_EACH(note, &notes->notes) {
		begin_item(&page, "");
		json_print_string(out, *note);
	}
	fputs("]}", out);
	frames_free(&page.frames);
	map_free(&page.by_stack);
	map_free(&page.by_edge);
	VEC_FREE(&page.nodes);
	return err;
}
