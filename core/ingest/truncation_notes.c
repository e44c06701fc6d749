/* Counts why stacks are cut, and tells the user of a cause, with its remedy, once it matters. */
#include "base/error.h"
#include "ingest/journal.h"

#define FEWEST_CUTS 5

static void word_cause(const struct stack *stack, const struct module *module, struct error *note)
{
	if (stack->cut == CUT_BY_COPY)
		error_format(note, "Some stacks are [truncated] because they are deeper than the "
				   "copy that a sample takes; --call-graph dwarf,65528 is the "
				   "most, and --call-graph fp has no such limit.");
	else if (stack->cut == CUT_BY_CHAIN)
		error_format(note, "Some stacks are [truncated] because they lack frame pointers, "
				   "or pass kernel.perf_event_max_stack; use --call-graph dwarf.");
	else if (module->kind == MODULE_JIT)
		error_format(note, "Some stacks are [truncated] in generated code that keeps no "
				   "frame pointer; start a JVM with -XX:+PreserveFramePointer.");
	else if (module->image && module->image->go_table)
		error_format(note, "Some stacks are [truncated] where Go's runtime has left a "
				   "goroutine's stack for its own.");
	else
		error_format(note,
			     "Some stacks are [truncated] in %s, whose unwind data are missing or "
			     "wrong there; build it with -fasynchronous-unwind-tables.",
			     module->path);
}

void cuts_count(struct journal *journal, const struct stack *stack)
{
	journal->stacks++;
	const struct module *module = stack->frames[stack->count - 1].module;
	if (!stack->cut || module->error)
		return;
	struct map_slot *slot = map_insert(
		&journal->cuts, pair_key(stack->cut, stack->cut == CUT_BY_CODE ? module->id : 0));
	if (!slot || ++slot->number % FEWEST_CUTS || slot->number * 100 < journal->stacks)
		return;
	struct error note;
	word_cause(stack, module, &note);
	journal_note(journal, LANETOP_ROLE_SAMPLE, note.text);
}
