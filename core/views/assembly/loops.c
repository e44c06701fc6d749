/*
 * A depth-first search from the entry numbers the instructions. An instruction is the head of a
 * loop if one of its own descendants leads back to it. The loop consists of the descendants from
 * which the head can be reached.
 */
#include "views/assembly/loops.h"

/* Only code that was made to defeat this search needs more steps. Its inner loops are left out. */
#define MOST_STEPS 20000000

struct edge {
	size_t from, to;
	size_t next_out, next_in; /* 1 + the index of an edge, or 0 */
};

struct node {
	size_t first_out, first_in; /* 1 + the index of an edge, or 0 */
	size_t parent;
	size_t number, last_descendant; /* in the order of the search, from 1 */
	size_t seen_for;                /* 1 + the head whose loop has been given this node */
};

/* There is a node for each instruction. One more stands for wherever a computed jump may lead. */
struct graph {
	struct node *nodes;
	size_t computed;
	VEC(struct edge) edges;
	VEC(size_t) order, pending;
	size_t steps;
};

static bool add_edge(struct graph *graph, size_t from, size_t to)
{
	struct node *nodes = graph->nodes;
	if (!VEC_PUSH(&graph->edges,
		      (struct edge){ from, to, nodes[from].first_out, nodes[to].first_in }))
		return false;
	nodes[from].first_out = nodes[to].first_in = graph->edges.count;
	return true;
}

/* The cases of a switch are taken to be the instructions that nothing else leads to. */
static bool add_edges(struct graph *graph, const struct listing *listing)
{
	const struct listed_instruction *items = listing->instructions.items;
	size_t count = graph->computed;
	bool ok = true;
	for (size_t i = 0; ok && i < count; i++) {
		enum flow flow = items[i].flow;
		const struct listed_instruction *target =
			flow == FLOW_JUMP ? listing_find(listing, items[i].target) : NULL;
		if (target || flow == FLOW_COMPUTED)
			ok = add_edge(graph, i, target ? (size_t)(target - items) : count);
		bool is_unreached_padding = items[i].is_padding && i && !graph->nodes[i].first_in;
		if (ok && i + 1 < count && !is_unreached_padding &&
		    (flow == FLOW_NEXT || flow == FLOW_CALL || items[i].is_conditional))
			ok = add_edge(graph, i, i + 1);
	}
	for (size_t i = 1; ok && i < count; i++)
		if (!graph->nodes[i].first_in && !items[i].is_padding)
			ok = add_edge(graph, count, i);
	return ok;
}

/* This uses up the nodes' lists of outgoing edges. */
static bool search_from(struct graph *graph, size_t root)
{
	for (size_t at = root;;) {
		struct node *node = &graph->nodes[at];
		if (!node->number && !VEC_PUSH(&graph->order, at))
			return false;
		node->number = node->number ? node->number : graph->order.count;
		node->last_descendant = graph->order.count;
		if (!node->first_out && at == root)
			return true;
		if (!node->first_out) {
			at = node->parent;
			continue;
		}
		const struct edge *edge = &graph->edges.items[node->first_out - 1];
		node->first_out = edge->next_out;
		if (!graph->nodes[edge->to].number) {
			graph->nodes[edge->to].parent = at;
			at = edge->to;
		}
	}
}

/* Outer loops come first, so that the inner ones then take their instructions over. */
static bool mark_loop(struct graph *graph, size_t head, struct loop_place *places)
{
	const struct node *top = &graph->nodes[head];
	size_t outer = places[head].loop;
	bool ok = VEC_PUSH(&graph->pending, head);
	while (ok && graph->pending.count) {
		size_t in = graph->nodes[graph->pending.items[--graph->pending.count]].first_in;
		for (; ok && in; in = graph->edges.items[in - 1].next_in, graph->steps++) {
			size_t from = graph->edges.items[in - 1].from;
			struct node *node = &graph->nodes[from];
			if (node->number < top->number || node->number > top->last_descendant ||
			    node->seen_for == head + 1)
				continue;
			node->seen_for = head + 1;
			places[head] = (struct loop_place){ head + 1, outer };
			if (from != graph->computed)
				places[from].loop = head + 1;
			ok = VEC_PUSH(&graph->pending, from);
		}
	}
	return ok;
}

bool loops_find(const struct listing *listing, struct loop_place *places)
{
	size_t count = listing->instructions.count;
	SCOPED_FREE struct node *nodes = array_new(count + 1, sizeof(*nodes));
	struct graph graph = { nodes, .computed = count };
	bool ok = nodes && add_edges(&graph, listing);
	for (size_t i = 0; ok && i < count; i++)
		ok = nodes[i].number || search_from(&graph, i);
	VEC_EACH(head, &graph.order)
		if (ok && *head < count && graph.steps < MOST_STEPS)
			ok = mark_loop(&graph, *head, places);
	VEC_FREE(&graph.edges);
	VEC_FREE(&graph.order);
	VEC_FREE(&graph.pending);
	return ok;
}
