/* A managed function's module is its source file, and its offset holds its id and the line. */
#include "unwind/managed.h"

#include "base/module_role.h"

/* V8 maps a part of its file a second time, and that part has no data next to it. */
static const struct mapping *largest_mapping(const struct space *space, const struct module *module)
{
	const struct mapping *largest = NULL;
	VEC_EACH(mapping, &space->mappings)
		if (mapping->module == module &&
		    (!largest || mapping->end - mapping->start > largest->end - largest->start))
			largest = mapping;
	return largest;
}

static bool adopt(struct space *space, struct module *module)
{
	const struct runtime_type *type = module_info(module)->runtime;
	const struct mapping *mapping =
		type && space->runtimes && !space->runtime ? largest_mapping(space, module) : NULL;
	uint64_t linked;
	if (!mapping || !image_address_of(module_image(module), mapping->offset, &linked))
		return false;
	space->runtime = runtimes_add(space->runtimes, type, space->pid);
	space->runtime_module = module;
	space->runtime_bias = mapping->start - linked;
	return space->runtime != NULL;
}

void managed_search(struct space *space, bool only_with_jit)
{
	space->has_searched_runtime = true;
	VEC_EACH(mapping, &space->mappings) {
		const struct module_info *info = module_info(mapping->module);
		if (module_open(mapping->module) && info->runtime &&
		    (info->runtime->step || !only_with_jit))
			adopt(space, mapping->module);
	}
}

bool managed_find(struct space *space, const struct arch *arch, struct module *module)
{
	if (space->runtime || !space->runtimes || arch != &arch_native)
		return false;
	if (module == space->jit && !space->has_searched_runtime)
		managed_search(space, true);
	return space->runtime || adopt(space, module);
}

const char *managed_open(struct space *space)
{
	return runtime_use(space->runtime,
			   (struct runtime_symbols){ module_runtime_symbols(space->runtime_module),
						     space->runtime_bias });
}

struct stack_frame managed_stack_frame(struct modules *modules, struct managed_frame frame)
{
	struct managed_function *function = frame.function;
	if (function && !function->module)
		function->module = modules_find_managed(
			modules,
			function->is_runtime_own ? MODULE_ROLE_RUNTIME : MODULE_ROLE_SOURCE,
			function->file, NULL);
	if (!function || !function->module)
		return (struct stack_frame){ modules_special(modules, MODULE_UNKNOWN), 0 };
	return (struct stack_frame){ function->module,
				     managed_offset(function->id, frame.line, frame.is_inlined) };
}
