#include "import/timeline/named_stacks.h"

#define TRUNCATED "[truncated]"
#define TOO_MANY_FUNCTIONS "has over 64M of function names"

void named_stacks_free(struct named_stacks *stacks)
{
	GROUPS_FREE(&stacks->frames);
	GROUPS_FREE(&stacks->nodes);
	free(stacks->scratch);
}

uint32_t named_stacks_frame(struct named_stacks *stacks, const struct frame_name *name)
{
	struct importer *importer = stacks->importer;
	struct modules *modules = stacks_modules(importer->stacks);
	if (strcmp(name->function, TRUNCATED) == 0)
		return FRAME_TRUNCATED;
	const char *path = name->module && *name->module ? name->module : NAME_UNKNOWN;
	bool has_file = !name->is_managed && name->file && *name->file;
	struct module *module = modules_find_managed(
		modules, name->is_managed ? MODULE_ROLE_SOURCE : MODULE_ROLE_NAMED, path,
		has_file ? name->file : NULL);
	const struct managed_function *function =
		managed_function_for(modules_managed_functions(modules),
				     *name->function ? name->function : NAME_UNKNOWN, "", false);
	if (!function || !module) {
		importer->exceeded = module ? TOO_MANY_FUNCTIONS : importer->exceeded;
		importer->failed = true;
		return FRAME_TRUNCATED;
	}
	struct stack_frame frame = {
		module, managed_offset(function->id, has_file || name->is_managed ? name->line : 0,
				       name->is_inlined)
	};
	const struct stack_frame *known = GROUP_FOR(
		&stacks->frames,
		hash_bytes(module_info(module)->id, &frame.offset, sizeof(frame.offset)), frame);
	importer->failed |= !known;
	return known ? (uint32_t)(known - stacks->frames.items) + 1 : FRAME_TRUNCATED;
}

uint32_t named_stacks_push(struct named_stacks *stacks, uint32_t caller, uint32_t frame)
{
	const struct named_node *node = GROUP_FOR(&stacks->nodes, pair_key(caller, frame),
						  (struct named_node){ caller, frame, 0 });
	stacks->importer->failed |= !node;
	return node ? (uint32_t)(node - stacks->nodes.items) + 1 : 0;
}

uint32_t named_stacks_id(struct named_stacks *stacks, uint32_t stack)
{
	struct journal *journal = stacks->importer->journal;
	if (!stack)
		return 0;
	struct named_node *leaf = &stacks->nodes.items[stack - 1];
	if (stack_ids_is_current(journal_stack_ids(journal), leaf->id))
		return leaf->id;
	struct stack *whole =
		stacks->scratch ? stacks->scratch : (stacks->scratch = calloc(1, sizeof(*whole)));
	stacks->importer->failed |= !whole;
	if (!whole)
		return 0;
	for (whole->count = 0; stack && whole->count < MOST_FRAMES;
	     stack = stacks->nodes.items[stack - 1].parent) {
		uint32_t frame = stacks->nodes.items[stack - 1].frame;
		if (frame == FRAME_TRUNCATED)
			break;
		whole->frames[whole->count++] = stacks->frames.items[frame - 1];
	}
	whole->cut = stack ? CUT_BY_CODE : CUT_NOT;
	whole->is_spare = true; /* so that no note gives advice about lanetop's own unwinding */
	return leaf->id = journal_stack(journal, whole);
}
