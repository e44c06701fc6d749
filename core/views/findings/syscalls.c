/* Finds much CPU time in system calls, and names the commonest call and its caller. */
#include "query/stacks/system_call.h"
#include "symbols/call_names.h"
#include "views/findings/rule.h"

#define SHARE_OF_CPU_TIME 0.30

static void add_call(const struct stack_reader *reader, struct chain *chain)
{
	const struct named_frame *call = stack_system_call(reader);
	if (!call)
		return;
	chain->functions[chain->length++] = call->function;
	while (call <= VEC_LAST(&reader->stack) && !frame_is_own_code(call->traits))
		call++;
	chain_add_callers(chain, reader, call);
}

static bool pick_system_call(const struct stack_reader *reader, const void *user,
			     struct chain *chain)
{
	(void)user;
	if (!stack_is_in_system_call(reader) || stack_overhead_frame(reader))
		return false;
	add_call(reader, chain);
	return true;
}

/* A sample that falls due in the kernel is often taken just after the return to the C library. */
static bool pick_library_call(const struct stack_reader *reader, const void *user,
			      struct chain *chain)
{
	(void)user;
	VEC_EACH(frame, &reader->stack) {
		if (frame->traits.kind != FRAME_SYSTEM_LIBRARY)
			break;
		if (call_has_wrapper_named(function_of(reader, *frame)->symbol)) {
			add_call(reader, chain);
			break;
		}
	}
	return true;
}

/* An ordinary user cannot sample the kernel, but its time is what the samples leave over. */
static void check_unsampled(struct findings *findings)
{
	double ns = findings->samples->profile.unsampled.kernel_ns;
	struct culprits culprits;
	if (!finding_matters(findings, ns, SHARE_OF_CPU_TIME, samples_weight(findings)) ||
	    has_finding(findings, RULE_spin) || !findings->samples->profile.samples ||
	    !find_culprits(findings, pick_library_call, NULL, &culprits))
		return;
	SAY(findings, "System calls and page faults take about ");
	struct share share = say_cpu_share(findings, ns);
	if (3 * culprits.first_weight > culprits.weight)
		say_chain(findings, ", probably in ", findings->samples, &culprits.chain);
	SAY(findings, "; the kernel was not sampled, so that time is [unsampled]");
	finding_add(findings, "syscalls", share, &view_hotspots, NULL);
}

void rule_syscalls(struct findings *findings)
{
	double kernel_weight = 0;
	VEC_EACH(weighed, &findings->samples->profile.stacks)
		if (stack_without_kernel(findings->store, weighed->stack) != weighed->stack)
			kernel_weight += weighed->weight;
	struct culprits culprits;
	if (!samples_matter(findings, kernel_weight, FEWEST_SAMPLES, SHARE_OF_CPU_TIME)) {
		check_unsampled(findings);
		return;
	}
	if (!find_culprits(findings, pick_system_call, NULL, &culprits) ||
	    !samples_matter(findings, culprits.weight, culprits.samples, SHARE_OF_CPU_TIME))
		return;
	SAY(findings, "System calls take ");
	struct share share = say_cpu_share(findings, culprits.weight);
	if (culprits.chain.length) {
		SAY(findings, ", %.0f%% of it", percent(culprits.first_weight, culprits.weight));
		say_chain(findings, " in ", findings->samples, &culprits.chain);
	}
	finding_add(findings, "syscalls", share, &view_hotspots, NULL);
}
