#include "query/stacks/code_ref.h"

/* A file in a container can be reached only through one of the container's processes. */
static int32_t living_pid(const struct store *store)
{
	const struct task *newest = store->tasks.count ? *VEC_LAST(&store->tasks) : NULL;
	return newest && newest->def.end_ns == FOREVER ? newest->def.pid : 0;
}

struct code_ref code_ref_of_module(const struct store *store, uint32_t module)
{
	struct module_def def = store_module(store, module);
	const char *path = store_string(store, def.path);
	const char *id = store_string(store, def.build_id);
	return (struct code_ref){ path, id, .bias = def.bias, .pid = living_pid(store),
				  .module_hash = sources_hash_module(path, id) };
}

struct code_ref code_ref_at(struct code_ref module, struct location location)
{
	module.offset = location.offset;
	module.unnamed = location.traits.is_unnamed;
	return module;
}
