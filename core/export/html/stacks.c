/* Writes the stacks of every event as one tree, with each event's weights by bin, thread and leaf.
 */
#include "base/text.h"
#include "export/html/page.h"
#include "query/stacks/naming_notes.h"
#include "views/waits/purposes.h"

#define NO_BIN (-1) /* [unsampled] is known only for the whole range */

struct tree_node {
	uint32_t parent, function;
};

struct stacks_writer {
	struct page *page;
	struct stack_reader reader;
	struct map by_stack;
	GROUPS(struct tree_node) nodes; /* their ids count from 1, and 0 is the root */
	struct purposes *purposes;
	struct map lock_names; /* A name lies in `memory`, and has one address. */
	struct arena memory;
	struct profile *waits; /* of the bin that is being gathered */
};

/*
 * Returns the leaf of a stack in the tree; or 0 if the filters leave the stack out, or memory ran
 * out.
 */
static uint32_t node_of(struct stacks_writer *writer, const struct weighed_stack *weighed)
{
	struct stack_reader *reader = &writer->reader;
	uint64_t key = hash_number(hash_text(weighed->stack, text_or_empty(weighed->wait)),
				   (uintptr_t)weighed->wait_name);
	const struct map_slot *known = map_find(&writer->by_stack, key);
	if (known)
		return (uint32_t)known->number;

	uint32_t node = 0;
	bool ok = stack_read_weighed(reader, weighed);
	bool is_chosen = ok && stack_is_chosen(reader, writer->page->query->children);
	for (size_t i = reader->stack.count; is_chosen && ok && i--;) {
		uint32_t function = reader->stack.items[i].function;
		const struct tree_node *found = GROUP_FOR(&writer->nodes, pair_key(node, function),
							  (struct tree_node){ node, function });
		node = found ? (uint32_t)(found - writer->nodes.items) + 1 : 0;
		ok = found != NULL;
	}
	writer->page->notes->failed |= !ok || !map_set_number(&writer->by_stack, key, node);
	return node;
}

static void print_cells(struct stacks_writer *writer, const struct profile *profile, int bin)
{
	VEC_EACH(weighed, &profile->stacks) {
		bool belongs = (weighed->stack == UNSAMPLED_STACK) == (bin == NO_BIN);
		uint32_t node = belongs ? node_of(writer, weighed) : 0;
		if (!node)
			continue;
		page_begin_item(writer->page, "");
		fprintf(writer->page->out, "%d,%" PRIu32 ",%" PRIu32 ",%.0f", bin,
			weighed->thread ? weighed->thread->def.id : 0, node,
			isfinite(weighed->weight) ? weighed->weight : 0);
	}
}

/* Gives "[mutex table_lock]", or NULL if the wait is not for a lock that has a name or an address.
 */
static const char *name_lock(struct stacks_writer *writer, const struct wait *wait)
{
	if (purpose_of(writer->purposes, wait) != PURPOSE_LOCK)
		return NULL;
	struct label room;
	struct untracked_lock lock = untracked_lock_of(writer->purposes, wait);
	const char *kind = wait->track->name;
	const char *name = lock.id ? lock.name
				   : object_name(writer->page->store, wait->row->label,
						 wait->row->address, &room);
	struct map_slot *slot =
		name ? map_insert(&writer->lock_names, hash_text(name_id(kind), name)) : NULL;
	if (slot && !slot->pointer)
		slot->pointer = (void *)arena_printf(&writer->memory, "[%s %s]", kind, name);
	return slot ? slot->pointer : NULL;
}

static bool add_wait(void *user, const struct wait *wait)
{
	struct stacks_writer *writer = user;
	struct weighed_stack empty = { wait->track->task, wait->row->stack,
				       .wait = wait->track->name,
				       .wait_name = name_lock(writer, wait) };
	uint64_t key =
		hash_number(pair_key(wait->track->def.id, empty.stack), (uintptr_t)empty.wait_name);
	struct weighed_stack *sum = GROUP_FOR(&writer->waits->stacks, key, empty);
	if (sum)
		sum->weight += (double)wait_weighed_ns(wait);
	return sum != NULL;
}

/* A profile of waits does not tell one lock from another, so this reads the waits themselves. */
static bool gather(struct stacks_writer *writer, const struct query *query, struct profile *profile)
{
	const struct store *store = writer->page->store;
	if (!query_is_off_cpu(query) || query->filter.running)
		return profile_gather(store, query, true, profile);
	if (!writer->purposes)
		writer->purposes = purposes_find(store, writer->page->query);
	writer->waits = profile;
	return writer->purposes && waits_visit(store, query, WAITS_ALL, add_wait, writer);
}

/* An event's list of cells has four numbers for each cell: bin, thread, node and weight. */
static void print_event(struct stacks_writer *writer, const char *event)
{
	struct page *page = writer->page;
	struct query query = *page->query;
	const struct profile *whole = &writer->reader.profile;
	query.event = event;
	writer->reader.query = &query;
	page->notes->failed |=
		!stack_reader_walk(&writer->reader, WALK_BY_THREAD | WALK_UNSAMPLED, NULL, NULL);
	page_begin_item(page, "{");
	page_print_key(page->out, "name", event);
	fprintf(page->out, "\"isTime\":%d,\"estimated\":%d,", whole->is_clock, whole->estimated);
	page_begin_list(page, "cells");
	print_cells(writer, whole, NO_BIN);
	for (int bin = 0; !query_will_repeat(&query) && bin < BINS; bin++) {
		struct query part = page_bin(&query, bin);
		SCOPED(profile_free) struct profile profile = { 0 };
		page->notes->failed |= !gather(writer, &part, &profile);
		print_cells(writer, &profile, bin);
	}
	fputs("]}", page->out);
	page->gap = ",";
	stack_reader_add_notes(&writer->reader, page->notes);
	writer->reader.query = page->query;
}

void page_print_stacks(struct page *page)
{
	struct stacks_writer writer = { page, .reader = { page->store, page->query,
							  .effort = EFFORT_CHEAP } };
	const char *events[MOST_SAMPLED + 1];
	size_t count = events_with_stacks(page->store, events);
	page_begin_list(page, "events");
	for (size_t i = 0; i < count; i++)
		print_event(&writer, events[i]);
	fputs("],", page->out);
	/* Each node is two numbers: the distance back to its parent, and its function. */
	page_begin_list(page, "nodes");
	for (size_t i = 0; i < writer.nodes.count; i++) {
		page_begin_item(page, "");
		fprintf(page->out, "%zu,%" PRIu32, i + 1 - writer.nodes.items[i].parent,
			writer.nodes.items[i].function);
	}
	fputs("],", page->out);
	page_begin_list(page, "functions");
	VEC_EACH(function, &writer.reader.functions) {
		page_begin_item(page, "{");
		page_print_key(page->out, "name", function->symbol);
		json_print_string(page->out, "\"module\":", text_base_name(function->dso_path));
		fputc('}', page->out);
	}
	fputs("],", page->out);
	page->notes->failed |= writer.memory.failed;
	stack_reader_free(&writer.reader);
	map_free(&writer.by_stack);
	GROUPS_FREE(&writer.nodes);
	purposes_free(&writer.purposes);
	map_free(&writer.lock_names);
	arena_free(&writer.memory);
}
