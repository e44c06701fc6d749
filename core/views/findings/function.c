/*
 * Finds a function that takes much of the CPU time, by itself or with the functions that it calls.
 * Time that an earlier finding has explained does not count towards a caller.
 */
#include "query/stacks/system_call.h"
#include "views/findings/rule.h"

#define SHARE_OF_CPU_TIME 0.40
/* A caller is named only if this much of its time is in no other finding. */
#define SHARE_UNEXPLAINED 0.75
/* Most programs have such a caller, and it says where to look rather than what is wrong. */
#define RANK_FACTOR_FOR_CALLER 0.4

struct function_sum {
	uint32_t function;
	struct frame_traits traits;
	double self, total; /* as in the view hotspots */
	double direct;      /* It was the innermost function of the program. */
	double unexplained; /* It was the innermost hot function, and no other finding applies. */
	int64_t samples;
	bool has_own_caller, is_hot;
	const struct weighed_stack *counted_in;
};

struct ranking {
	struct findings *findings;
	VEC(struct function_sum) sums; /* by function; one that was on no stack has no total */
	double least;                  /* the weight that a finding needs */
};

/* Returns NULL if memory ran out. */
static struct function_sum *sum_for(struct ranking *ranking, const struct named_frame *frame)
{
	for (uint32_t next = (uint32_t)ranking->sums.count; next <= frame->function; next++)
		if (!VEC_PUSH(&ranking->sums, (struct function_sum){ .function = next }))
			return NULL;
	struct function_sum *sum = &ranking->sums.items[frame->function];
	sum->traits = sum->counted_in ? sum->traits : frame->traits;
	return sum;
}

static bool add_stack(struct ranking *ranking, const struct weighed_stack *weighed)
{
	const struct stack_reader *reader = ranking->findings->samples;
	/* The outermost frame of a stripped program is its unnamed _start. */
	const struct named_frame *outermost = NULL;
	VEC_EACH(frame, &reader->stack)
		if (frame_is_own_code(frame->traits) &&
		    (!frame->traits.is_unnamed || frame != VEC_LAST(&reader->stack)) &&
		    !frame->traits.may_be_start_up)
			outermost = frame;
	const struct named_frame *site = stack_call_site(reader);
	VEC_EACH(frame, &reader->stack) {
		struct function_sum *sum = sum_for(ranking, frame);
		if (!sum)
			return false;
		sum->self += frame == reader->stack.items ? weighed->weight : 0;
		sum->direct += frame == site ? weighed->weight : 0;
		sum->has_own_caller |= outermost && frame < outermost;
		if (sum->counted_in == weighed)
			continue;
		sum->total += weighed->weight;
		sum->samples += weighed->samples;
		sum->counted_in = weighed;
	}
	return true;
}

static bool is_hot_by_itself(const struct ranking *ranking, const struct function_sum *sum)
{
	return sum->self >= ranking->least && sum->traits.kind != FRAME_KERNEL;
}

/* That main and its like have all the time says nothing, and nor does a function without a name. */
static bool is_hot(const struct ranking *ranking, const struct function_sum *sum)
{
	const struct stack_reader *reader = ranking->findings->samples;
	if (function_is_placeholder(&reader->functions.items[sum->function]))
		return false;
	bool is_telling = sum->has_own_caller && !sum->traits.is_unnamed;
	return is_hot_by_itself(ranking, sum) ||
	       (frame_is_own_code(sum->traits) &&
		(is_telling ? sum->total : sum->direct) >= ranking->least);
}

static void credit_stack(struct ranking *ranking, const struct weighed_stack *weighed)
{
	const struct findings *findings = ranking->findings;
	const struct stack_reader *reader = findings->samples;
	if (stack_overhead_frame(reader) ||
	    (has_finding(findings, RULE_syscalls) && stack_is_in_system_call(reader)))
		return;
	bool is_in_module =
		function_of(reader, *reader->stack.items)->dso_id == findings->blamed_module;
	VEC_EACH(frame, &reader->stack) {
		struct function_sum *sum = sum_for(ranking, frame);
		if (sum && sum->is_hot) {
			sum->unexplained += weighed->weight;
			return;
		}
		if (is_in_module)
			return;
	}
}

static bool pick_callers(const struct stack_reader *reader, const void *user, struct chain *chain)
{
	const struct function_sum *sum = user;
	VEC_EACH(frame, &reader->stack)
		if (frame->function == sum->function) {
			chain->functions[chain->length++] = frame->function;
			chain_add_callers(chain, reader, frame + 1);
			return true;
		}
	return false;
}

static void add_function(struct ranking *ranking, const struct function_sum *sum)
{
	struct findings *findings = ranking->findings;
	const struct function *function = &findings->samples->functions.items[sum->function];
	bool is_by_itself = is_hot_by_itself(ranking, sum);
	double weight = is_by_itself ? sum->self : sum->total;
	struct culprits culprits;
	if (sum->unexplained < SHARE_UNEXPLAINED * weight ||
	    function->symbol_id == findings->blamed_function ||
	    !samples_matter(findings, weight, sum->samples, SHARE_OF_CPU_TIME) ||
	    !find_culprits(findings, pick_callers, sum, &culprits))
		return;
	say_function(findings, "", function->symbol);
	SAY(findings, is_by_itself ? " takes " : " and what it calls take ");
	struct share share = say_cpu_share(findings, weight);
	share.rank_pct *= is_by_itself ? 1 : RANK_FACTOR_FOR_CALLER;
	struct chain callers = { .length = culprits.chain.length - 1 };
	memcpy(callers.functions, culprits.chain.functions + 1,
	       callers.length * sizeof(*callers.functions));
	say_chain(findings, ", called from ", findings->samples, &callers);
	struct table *table = findings->table;
	finding_add(findings, "function", share, &view_hotspots, NULL);
	if (!table->failed)
		((struct finding_row *)table->rows)[table->row_count - 1].function =
			arena_copy_text(&table->memory, function->symbol);
}

void rule_function(struct findings *findings)
{
	struct stack_reader *reader = findings->samples;
	struct ranking ranking = { findings,
				   .least = SHARE_OF_CPU_TIME * samples_weight(findings) };
	bool ok = true;
	VEC_EACH(weighed, &reader->profile.stacks)
		ok = ok && stack_read(reader, weighed->stack) && add_stack(&ranking, weighed);
	bool has_hot = false;
	VEC_EACH(sum, &ranking.sums)
		has_hot |= sum->is_hot = sum->counted_in && is_hot(&ranking, sum);
	VEC_EACH(weighed, &reader->profile.stacks)
		if (has_hot && (ok = ok && stack_read(reader, weighed->stack)))
			credit_stack(&ranking, weighed);
	VEC_EACH(sum, &ranking.sums)
		if (ok && sum->is_hot)
			add_function(&ranking, sum);
	findings->table->failed |= !ok;
	VEC_FREE(&ranking.sums);
}
