/* Counts the causes of truncated stacks, and words the notes about stacks and modules. */
#include "ingest/stack_notes.h"

#include "base/text.h"

#define FEWEST_CUTS 5
#define MANY_PROBLEMS 300
#define NOTED UINT64_MAX
/* The kernel copies at most 64K, less the size of the rest of the sample. */
#define NEARLY_LARGEST_COPY_BYTES (60 * KIB)

enum cause {
	DEEPER_THAN_COPY,
	DEEPER_THAN_LARGEST_COPY,
	SHORT_COPY,
	BROKEN_CHAIN,
	UNKNOWN_CODE,
	IN_JIT,
	IN_MANAGED_CODE,
	IN_GO,
	NO_TABLE,
	WRONG_TABLE
};

/* Each completes the sentence "Some stacks are [truncated]". */
static const char *const explanations[] = {
	[DEEPER_THAN_COPY] = "because they are deeper than the copy that a sample took; "
			     "--call-graph dwarf,65528 takes the largest copy from the start.",
	[DEEPER_THAN_LARGEST_COPY] = "because they are deeper than even the largest copy that the "
				     "kernel allows, which is 64K.",
	[SHORT_COPY] = "because the copy of the stack stops early. It stops at a page that is not "
		       "in memory and at the end of a signal's or a fiber's own stack, and is "
		       "shortened when lanetop falls behind.",
	[BROKEN_CHAIN] = "because they lack frame pointers, or are deeper than "
			 "kernel.perf_event_max_stack; use --call-graph dwarf.",
	[UNKNOWN_CODE] = "at an address where no code is known to be mapped.",
	[IN_JIT] = "in generated code that keeps no frame pointer; a JVM keeps one if it is "
		   "started with -XX:+PreserveFramePointer.",
	[IN_MANAGED_CODE] =
		"in a managed runtime's code, at a moment when a frame was only half made.",
	[IN_GO] = "where Go has switched from a goroutine's stack to another, as it does to call "
		  "C. lanetop finds the callers if it runs as root on Linux 5.15 or later, and on "
		  "x86-64 also if the C code is built with -fno-omit-frame-pointer. Unless the "
		  "command itself is the Go program, that begins only after the first samples.",
	[NO_TABLE] = "in code that has no unwind table, and whose instructions do not show where "
		     "its caller is. Compilers write a table with -fasynchronous-unwind-tables, "
		     "and assembly needs .cfi directives.",
	[WRONG_TABLE] =
		"in code where neither the unwind table nor the instructions lead to a caller.",
};

static PRINTF_LIKE(2) void note(struct catalog *catalog, const char *format, ...)
{
	char text[768];
	FORMAT_ARGUMENTS(text, format);
	catalog_note(catalog, LANETOP_ROLE_SAMPLE, text);
}

static enum cause cause_of(const struct stack *stack, const struct module_info *module)
{
	if (stack->cut == CUT_BY_CHAIN)
		return BROKEN_CHAIN;
	if (stack->cut == CUT_BY_COPY)
		return stack->copied_bytes >= NEARLY_LARGEST_COPY_BYTES ||
				       stack->count == MOST_FRAMES
			       ? DEEPER_THAN_LARGEST_COPY
		       : stack->wanted_bytes && stack->copied_bytes >= stack->wanted_bytes
			       ? DEEPER_THAN_COPY
			       : SHORT_COPY;
	if (module->kind == MODULE_JIT)
		return IN_JIT;
	if (module->kind == MODULE_MANAGED)
		return IN_MANAGED_CODE;
	if (module->kind != MODULE_FILE && module->kind != MODULE_VDSO)
		return UNKNOWN_CODE;
	return stack->is_cut_in_go ? IN_GO : stack->lacks_table ? NO_TABLE : WRONG_TABLE;
}

void stack_notes_count(struct stack_notes *notes, struct catalog *catalog,
		       const struct stack *stack)
{
	/* The notes are about samples, and --call-graph has no effect on other stacks. */
	if (stack->is_spare)
		return;
	notes->stacks++;
	struct map_slot *slot = stack->problem ? map_insert(&notes->problems,
							    catalog_string(catalog, stack->problem))
					       : NULL;
	if (slot && slot->number != NOTED)
		slot->number++;
	const struct module_info *module = module_info(stack->frames[stack->count - 1].module);
	if (!stack->cut || module->error || stack->problem)
		return;
	enum cause cause = cause_of(stack, module);
	bool names_module = cause == NO_TABLE || cause == WRONG_TABLE;
	slot = map_insert(&notes->cuts, pair_key(cause, names_module ? module->id : 0));
	if (!slot || ++slot->number % FEWEST_CUTS || slot->number * 100 < notes->stacks)
		return;
	note(catalog, "Some stacks are [truncated] %s%s%s%s", names_module ? "in " : "",
	     names_module ? module->path : "", names_module ? ", " : "", explanations[cause]);
}

/* Every runtime lacks its frames for a moment at its start, so a short count proves little. */
void stack_notes_settle(struct stack_notes *notes, struct catalog *catalog, bool is_final)
{
	MAP_EACH(slot, &notes->problems)
		if (slot->number != NOTED &&
		    slot->number >= (is_final ? FEWEST_CUTS : MANY_PROBLEMS) &&
		    slot->number * 50 >= notes->stacks) {
			BATCH_ADD(catalog->batch, notes,
				  (struct note){ catalog_string(catalog, LANETOP_ROLE_SAMPLE),
						 (uint32_t)slot->key });
			slot->number = NOTED;
		}
}

void stack_notes_announce_module(struct stack_notes *notes, struct catalog *catalog,
				 const struct module_info *module)
{
	struct map_slot *slot = map_insert(&notes->announced, module->id);
	if (slot && slot->number++)
		return;
	struct module_def def = { module->id, catalog_string(catalog, module->path),
				  catalog_string(catalog, module->source_file ? module->source_file
									      : module->build_id),
				  module->bias, module->role };
	BATCH_ADD(catalog->batch, modules, def);
	if (!module->error)
		return;
	if (module->is_recorded && !module->recorded.id[0])
		note(catalog,
		     "%s is not here, or may have changed: the recording has no build id for it, "
		     "so its functions have no names or callers; give --symfs a folder that has "
		     "the file under its recorded path, or record with build ids.",
		     module->path);
	else if (module->is_recorded)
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
