#include "views/findings/culprits.h"

/* The stacks whose chains begin alike. */
struct prefix {
	uint64_t key, parent;
	uint32_t function;
	double weight;
};

typedef GROUPS(struct prefix) prefix_list;

static bool add_chain(prefix_list *prefixes, const struct chain *chain, double weight)
{
	uint64_t parent = 0;
	for (size_t i = 0; i < chain->length; i++) {
		uint64_t key = hash_number(parent + 1, chain->functions[i]);
		struct prefix *prefix = GROUP_FOR(
			prefixes, key, (struct prefix){ key, parent, chain->functions[i], 0 });
		if (!prefix)
			return false;
		prefix->weight += weight;
		parent = key;
	}
	return true;
}

static const struct prefix *heaviest_after(const prefix_list *prefixes, uint64_t parent)
{
	const struct prefix *best = NULL;
	VEC_EACH(prefix, prefixes)
		if (prefix->parent == parent && (!best || prefix->weight > best->weight))
			best = prefix;
	return best;
}

bool culprits_find(struct stack_reader *reader, chain_picker *pick, const void *user,
		   struct culprits *culprits)
{
	SCOPED_GROUPS prefix_list prefixes = { 0 };
	*culprits = (struct culprits){ 0 };
	VEC_EACH(weighed, &reader->profile.stacks) {
		struct chain chain = { .length = 0 };
		if (!stack_read(reader, weighed->stack))
			return false;
		if (!weighed->samples || !pick(reader, user, &chain))
			continue;
		culprits->weight += weighed->weight;
		culprits->samples += weighed->samples;
		if (!add_chain(&prefixes, &chain, weighed->weight))
			return false;
	}
	const struct prefix *prefix = heaviest_after(&prefixes, 0);
	culprits->first_weight = prefix ? prefix->weight : 0;
	while (prefix && culprits->chain.length < LONGEST_CHAIN) {
		culprits->chain.functions[culprits->chain.length++] = prefix->function;
		const struct prefix *next = heaviest_after(&prefixes, prefix->key);
		prefix = next && 2 * next->weight > prefix->weight ? next : NULL;
	}
	return true;
}

void chain_add_callers(struct chain *chain, const struct stack_reader *reader,
		       const struct named_frame *from)
{
	const struct named_frame *end = reader->stack.items + stack_depth_without_start_up(reader);
	const struct named_frame *unnamed = NULL;
	size_t before = chain->length;
	for (const struct named_frame *frame = from; frame < end && chain->length < LONGEST_CHAIN;
	     frame++) {
		/* A method can be in the stack both as bytecode and as compiled code. */
		bool repeats =
			chain->length &&
			reader->functions.items[chain->functions[chain->length - 1]].symbol_id ==
				function_of(reader, *frame)->symbol_id;
		if (!frame_is_own_code(frame->traits) || repeats ||
		    function_is_placeholder(function_of(reader, *frame)))
			continue;
		if (!frame->traits.is_unnamed)
			chain->functions[chain->length++] = frame->function;
		unnamed = unnamed ? unnamed : frame;
	}
	if (chain->length == before && unnamed)
		chain->functions[chain->length++] = unnamed->function;
}
