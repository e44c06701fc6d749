/* Finds a library that takes much of the CPU time, however many functions it is spread over. */
#include "base/text.h"
#include "views/findings/rule.h"

#define SHARE_OF_CPU_TIME 0.50
/* If one named function has this much of the library's time, the function is the finding. */
#define SHARE_OF_ONE_FUNCTION 0.80

struct module_sum {
	const char *path;
	uint64_t id;
	double weight, top_weight;
};

/* The chain starts at the function through which the program entered the library. */
static bool pick_entry(const struct stack_reader *reader, const void *user, struct chain *chain)
{
	const struct module_sum *module = user;
	const struct named_frame *frame = reader->stack.items;
	const struct named_frame *entry = NULL;
	if (function_of(reader, *frame)->dso_id != module->id)
		return false;
	const struct named_frame *end = frame + stack_depth_without_start_up(reader);
	for (; frame < end && function_of(reader, *frame)->dso_id == module->id; frame++)
		entry = frame->traits.is_unnamed ? entry : frame;
	if (entry)
		chain->functions[chain->length++] = entry->function;
	chain_add_callers(chain, reader, frame);
	return true;
}

static bool find_top_module(struct stack_reader *reader, struct module_sum *top)
{
	SCOPED_GROUPS GROUPS(struct module_sum) modules = { 0 };
	SCOPED(map_free) struct map by_function = { 0 };
	VEC_EACH(weighed, &reader->profile.stacks) {
		if (!stack_read(reader, weighed->stack))
			return false;
		struct named_frame leaf = reader->stack.items[0];
		const struct function *function = function_of(reader, leaf);
		if (!strstr(text_base_name(function->dso_path), ".so") ||
		    stack_overhead_frame(reader))
			continue;
		struct module_sum *sum = GROUP_FOR(
			&modules, function->dso_id,
			(struct module_sum){ function->dso_path, function->dso_id, 0, 0 });
		struct map_slot *slot = map_insert(&by_function, leaf.function);
		if (!sum || !slot)
			return false;
		sum->weight += weighed->weight;
		slot->sum += leaf.traits.is_unnamed ? 0 : weighed->weight;
		sum->top_weight = fmax(sum->top_weight, slot->sum);
		*top = sum->weight >= top->weight ? *sum : *top;
	}
	return true;
}

void rule_module(struct findings *findings)
{
	struct module_sum top = { 0 };
	struct culprits culprits;
	findings->table->failed |= !find_top_module(findings->samples, &top);
	if (!samples_matter(findings, top.weight, FEWEST_SAMPLES, SHARE_OF_CPU_TIME) ||
	    top.top_weight >= SHARE_OF_ONE_FUNCTION * top.weight ||
	    !find_culprits(findings, pick_entry, &top, &culprits) ||
	    culprits.samples < FEWEST_SAMPLES)
		return;
	SAY(findings, "%s takes ", text_base_name(top.path));
	struct share share = say_cpu_share(findings, culprits.weight);
	if (2 * culprits.first_weight > culprits.weight)
		say_chain(findings, ", mostly through ", findings->samples, &culprits.chain);
	findings->blamed_module = top.id;
	finding_add(findings, "module", share, &view_hotspots, NULL);
}
