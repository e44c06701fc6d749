#include "views/cpu/calls.h"

#include "query/stacks/naming_notes.h"

#define ROW struct call_row

enum relation {
	CALLER,
	SELF,
	CALLEE
};

struct call {
	enum relation relation;
	struct named_frame frame;
	int64_t samples;
	double weight;
	const struct weighed_stack *counted_in; /* With recursion, a stack still counts once. */
};

struct calls {
	struct stack_reader reader;
	uint64_t function_id;
	GROUPS(struct call) list;
	double whole, own;
};

static bool count(struct calls *calls, enum relation relation, struct named_frame frame,
		  const struct weighed_stack *weighed)
{
	struct call *call = GROUP_FOR(&calls->list, pair_key(relation, frame.function),
				      (struct call){ relation, .frame = frame });
	if (call && call->counted_in != weighed) {
		call->samples += weighed->samples;
		call->weight += weighed->weight;
		call->counted_in = weighed;
	}
	return call != NULL;
}

static bool add_stack(void *user, const struct weighed_stack *weighed)
{
	struct calls *calls = user;
	const struct stack_reader *reader = &calls->reader;
	bool found = false;
	bool ok = true;
	VEC_EACH(frame, &reader->stack) {
		if (function_of(reader, *frame)->symbol_id != calls->function_id)
			continue;
		found = true;
		ok &= frame == reader->stack.items ? count(calls, SELF, *frame, weighed)
						   : count(calls, CALLEE, frame[-1], weighed);
		ok &= frame == VEC_LAST(&reader->stack) || count(calls, CALLER, frame[1], weighed);
	}
	calls->whole += weighed->weight;
	calls->own += found ? weighed->weight : 0;
	return ok;
}

static int by_relation(const void *left, const void *right)
{
	const struct call *a = left;
	const struct call *b = right;
	return a->relation != b->relation ? ORDER(a->relation, b->relation)
	       : a->weight != b->weight   ? ORDER(b->weight, a->weight)
					  : ORDER(a->frame.function, b->frame.function);
}

static void run(const struct store *store, const struct query *query, struct table *table)
{
	static const char *const relations[] = { "caller", "self", "callee" };
	struct calls calls = { { store, query, .effort = EFFORT_CHEAP },
			       .function_id = name_id(text_or_empty(query->function)) };
	table->failed |= !stack_reader_walk(&calls.reader, WALK_UNSAMPLED | WALK_ANY_FRAME,
					    add_stack, &calls);
	const struct column columns[] = {
		COLUMN(relation, TEXT),
		NAMED_COLUMN("dso", code.dso, TEXT, COLUMN_KEY | COLUMN_WIDE),
		NAMED_COLUMN("symbol", code.symbol, TEXT, COLUMN_KEY | COLUMN_WIDE),
		COLUMN(samples, INTEGER),
		WEIGHT_COLUMN(total, &calls.reader.profile, 0),
		COLUMN(total_pct, PERCENT),
		COLUMN(function_pct, PERCENT),
	};
	TABLE_ADD_COLUMNS(table, columns);
	stack_reader_add_notes(&calls.reader, table);
	if (!query->function)
		table_note(table, "Name the function with --function.");
	VEC_SORT(&calls.list, by_relation);
	VEC_EACH(call, &calls.list)
		TABLE_ADD(table, code_key_of_function(function_of(&calls.reader, call->frame)),
			  relations[call->relation], call->samples, llround(call->weight),
			  100 * call->weight / calls.whole, 100 * call->weight / calls.own);
	stack_reader_free(&calls.reader);
	GROUPS_FREE(&calls.list);
}

const struct view view_calls = { "calls",
				 "The callers and callees of the function that --function names",
				 FILTER_SAMPLES & ~FILTER_PERCENT, LANETOP_ROLE_SAMPLE,
				 .run = run };
