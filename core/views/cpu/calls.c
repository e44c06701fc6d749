/* The callers and the callees of one function. */
#include <math.h>

#include "base/text.h"
#include "query/stacks/stack_reader.h"

enum relation {
	CALLER,
	SELF,
	CALLEE,
	RELATIONS
};

struct call {
	enum relation relation;
	struct site site;
	int64_t samples;
	double weight;
	const struct weighed_stack *counted_in; /* with recursion, a stack counts once */
};

struct calls {
	struct frames frames;
	struct map index;
	VEC(struct call) list;
	double whole, own;
};

static bool count(struct calls *calls, enum relation relation, struct site site,
		  const struct weighed_stack *weighed)
{
	struct map_slot *slot = map_insert(&calls->index, pair_key(relation, site.function));
	if (!slot || (!slot->number &&
		      !VEC_PUSH(&calls->list, (struct call){ .relation = relation, .site = site })))
		return false;
	slot->number = slot->number ? slot->number : calls->list.count;
	struct call *call = &calls->list.items[slot->number - 1];
	call->samples += call->counted_in == weighed ? 0 : weighed->samples;
	call->weight += call->counted_in == weighed ? 0 : weighed->weight;
	call->counted_in = weighed;
	return true;
}

static bool add_stack(struct calls *calls, const struct weighed_stack *weighed)
{
	struct frames *frames = &calls->frames;
	bool whole = frames_expand_weighed(frames, weighed);
	if (!whole || !frames_are_chosen(frames, true))
		return whole;
	bool found = false;
	VEC_EACH(site, &frames->stack) {
		if (strcmp(frames_function(frames, *site)->symbol, frames->query->function) != 0)
			continue;
		found = true;
		whole &= site == frames->stack.items ? count(calls, SELF, *site, weighed)
						     : count(calls, CALLEE, site[-1], weighed);
		whole &= site == VEC_LAST(&frames->stack) || count(calls, CALLER, site[1], weighed);
	}
	calls->whole += weighed->weight;
	calls->own += found ? weighed->weight : 0;
	return whole;
}

static int by_relation(const void *left, const void *right)
{
	const struct call *a = left;
	const struct call *b = right;
	return a->relation != b->relation ? ORDER(a->relation, b->relation)
	       : a->weight != b->weight   ? ORDER(b->weight, a->weight)
					  : ORDER(a->site.function, b->site.function);
}

static int run(const struct store *store, const struct query *query, struct table *table)
{
	static const char *const relations[RELATIONS] = { "caller", "self", "callee" };
	struct profile profile = { 0 };
	struct calls calls = { .frames = { store, query, EFFORT_CHEAP } };
	int err = frames_gather(&calls.frames, &profile, false, true);
	VEC_EACH(weighed, &profile.stacks)
		if (!err && query->function && !query_is_cancelled(query) &&
		    !add_stack(&calls, weighed))
			err = -ENOMEM;

	const struct column columns[] = {
		{ "relation", COLUMN_TEXT, 0 },
		{ "dso", COLUMN_TEXT, COLUMN_WIDE },
		{ "symbol", COLUMN_TEXT, COLUMN_WIDE },
		{ "samples", COLUMN_INTEGER, 0 },
		{ "total", profile.is_clock ? COLUMN_DURATION : COLUMN_INTEGER, 0 },
		{ "total_pct", COLUMN_PERCENT, 0 },
		{ "function_pct", COLUMN_PERCENT, 0 }
	};
	table_add_columns(table, columns, COUNT_OF(columns));
	frames_add_notes(&calls.frames, &profile, table);
	if (!query->function)
		table_note(table, "Name the function with --function.");
	VEC_SORT(&calls.list, by_relation);
	VEC_EACH(call, &calls.list) {
		const struct function *function = frames_function(&calls.frames, call->site);
		table_put_text(table, relations[call->relation]);
		table_put_text(table, text_base_name(function->dso_path));
		table_put_text(table, function->symbol);
		table_put_integer(table, call->samples);
		table_put_integer(table, llround(call->weight));
		table_put_real(table, 100 * call->weight / calls.whole);
		table_put_real(table, 100 * call->weight / calls.own);
	}
	profile_free(&profile);
	frames_free(&calls.frames);
	map_free(&calls.index);
	VEC_FREE(&calls.list);
	return err;
}

const struct view view_calls = { "calls", "The callers and callees of the --function",
				 FILTER_TASKS | FILTER_CODE | FILTER_CPUS | FILTER_RUNNING,
				 LANETOP_ROLE_SAMPLE, run };
