/* Counts the causes of truncated stacks, and words the notes about stacks and modules. */
#include "ingest/stack_notes.h"

#include "base/text.h"

#define FEWEST_CUTS 5

static PRINTF_LIKE(2) void note(struct catalog *catalog, const char *format, ...)
{
	char text[768];
	FORMAT_ARGUMENTS(text, format);
	catalog_note(catalog, LANETOP_ROLE_SAMPLE, text);
}

static void note_cause(struct catalog *catalog, const struct stack *stack,
		       const struct module_info *module)
{
	if (stack->cut == CUT_BY_COPY)
		note(catalog, "Some stacks are [truncated] because they are deeper than the "
			      "copy that a sample takes; --call-graph dwarf,65528 is the "
			      "most, and --call-graph fp has no such limit.");
	else if (stack->cut == CUT_BY_CHAIN)
		note(catalog,
		     "Some stacks are [truncated] because they lack frame pointers, "
		     "or are deeper than kernel.perf_event_max_stack; use --call-graph dwarf.");
	else if (module->kind == MODULE_JIT)
		note(catalog, "Some stacks are [truncated] in generated code that keeps no "
			      "frame pointer; start a JVM with -XX:+PreserveFramePointer.");
	else if (module->is_go)
		note(catalog, "Some stacks are [truncated] where Go's runtime has left a "
			      "goroutine's stack for a stack of its own.");
	else
		note(catalog,
		     "Some stacks are [truncated] in %s, whose unwind data are missing or "
		     "wrong there; build it with -fasynchronous-unwind-tables.",
		     module->path);
}

void stack_notes_count(struct stack_notes *notes, struct catalog *catalog,
		       const struct stack *stack)
{
	notes->stacks++;
	const struct module_info *module = module_info(stack->frames[stack->count - 1].module);
	if (!stack->cut || module->error)
		return;
	struct map_slot *slot = map_insert(
		&notes->cuts, pair_key(stack->cut, stack->cut == CUT_BY_CODE ? module->id : 0));
	if (slot && ++slot->number % FEWEST_CUTS == 0 && slot->number * 100 >= notes->stacks)
		note_cause(catalog, stack, module);
}

void stack_notes_announce_module(struct stack_notes *notes, struct catalog *catalog,
				 const struct module_info *module)
{
	struct map_slot *slot = map_insert(&notes->announced, module->id);
	if (slot && slot->number++)
		return;
	struct module_def def = { module->id, catalog_string(catalog, module->path),
				  catalog_string(catalog, module->build_id), module->bias };
	BATCH_ADD(catalog->batch, modules, def);
	if (!module->error)
		return;
	if (module->is_recorded)
		note(catalog,
		     "%s is not here, or is not known to be the build that was recorded, "
		     "so its functions have no names or callers; give --symfs or --symdir, "
		     "or unpack what `perf archive` makes into ~/.debug.",
		     module->path);
	else if (module->is_archive)
		note(catalog,
		     "%s is damaged, so the libraries in it have no names or callers; "
		     "install the app again.",
		     module->path);
	else
		note(catalog,
		     "%s could not be read (%s), so its functions have no names or "
		     "callers; keep the file in place and readable.",
		     module->path,
		     module->error == -ESTALE ? "it was replaced" : strerror(-module->error));
}
