#include "query/stacks/stack_reader.h"

#include <limits.h>

#include "base/text.h"
#include "symbols/runtime.h"

/* More than any unwinder gives; a file could claim millions. */
#define DEEPEST_STACK 16384
#define MOST_FOCUSES 32

static uint32_t focuses_of(const struct filter *filter, const char *symbol, uint32_t *all)
{
	char name[PATH_MAX];
	uint32_t bits = 0;
	const char *list = filter->focus ? filter->focus : "";
	for (uint32_t i = 0; i < MOST_FOCUSES && text_split(&list, ";", name, sizeof(name)); i++) {
		*all |= 1U << i;
		bits |= (uint32_t)(strncmp(name, symbol, sizeof(name) - 1) == 0) << i;
	}
	return bits;
}

static bool find_function(struct frames *frames, const char *dso_path, const char *symbol,
			  struct site *site)
{
	struct function function = { dso_path, symbol, hash_text(0, dso_path), hash_text(0, symbol),
				     .chosen = false };
	struct map_slot *slot =
		map_insert(&frames->by_name, hash_bytes(function.dso_hash, &function.symbol_hash,
							sizeof(function.symbol_hash)));
	if (slot && !slot->number) {
		function.chosen = filter_has_code(&frames->query->filter, dso_path, symbol);
		function.in_library = runtime_has_module(dso_path);
		function.in_runtime = function.in_library || runtime_has_function(symbol);
		function.is_overhead = runtime_is_overhead(symbol);
		function.focused = focuses_of(&frames->query->filter, symbol, &frames->all_focuses);
		if (!VEC_PUSH(&frames->functions, function))
			return false;
		slot->number = frames->functions.count;
	}
	site->function = slot ? (uint32_t)slot->number - 1 : 0;
	return slot != NULL;
}

static bool push_named(struct frames *frames, const char *name)
{
	struct site site = { 0 };
	return find_function(frames, name, name, &site) && VEC_PUSH(&frames->stack, site);
}

bool frames_is_unnamed(const char *path, const char *name)
{
	size_t length = strlen(text_base_name(path));
	return !*name || strcmp(name, NAME_UNKNOWN) == 0 ||
	       (strncmp(name, text_base_name(path), length) == 0 &&
		strncmp(name + length, "+0x", 3) == 0);
}

/* A file in a container can be reached only through one of its processes. */
static int32_t living_pid(const struct store *store)
{
	const struct task *newest = store->tasks.count ? *VEC_LAST(&store->tasks) : NULL;
	return newest && newest->def.end_ns == FOREVER ? newest->def.pid : 0;
}

static bool add_sites(struct frames *frames, struct location location)
{
	const struct store *store = frames->store;
	const struct query *query = frames->query;
	struct module_def module = store_module(store, location.module);
	const char *name = store_function_name(store, location.name);
	struct code_ref code = { store_string(store, module.path),
				 store_string(store, module.build_id),
				 location.offset,
				 module.bias,
				 false,
				 living_pid(store) };
	code.unnamed = frames_is_unnamed(code.path, name);
	enum effort effort = frames->effort == EFFORT_CHEAP && !query->no_inline &&
					     map_find(&frames->hot_modules, location.module)
				     ? EFFORT_FULL
				     : frames->effort;
	bool looks = query->sources &&
		     (code.unnamed || !query->no_inline || frames->effort == EFFORT_FULL);
	const struct source_sites *found =
		looks ? sources_lookup(query->sources, &code, effort) : NULL;
	size_t count = found && found->count ? found->count : 1;
	frames->has_jit |= strcmp(code.path, "[jit]") == 0;

	for (size_t i = query->no_inline ? count - 1 : 0; i < count; i++) {
		struct source_site source =
			found && found->count ? found->items[i] : (struct source_site){ 0 };
		struct site site = { .line = source.line,
				     .file = source.file,
				     .inlined = i + 1 < count };
		if (!find_function(frames, *code.path ? code.path : NAME_UNKNOWN,
				   source.name ? source.name
				   : *name     ? name
					       : NAME_UNKNOWN,
				   &site) ||
		    !VEC_PUSH(&frames->sites, site))
			return false;
	}
	return true;
}

static bool push_location(struct frames *frames, uint32_t id)
{
	size_t first = map_number(&frames->by_location, id);
	if (!first) {
		first = frames->sites.count + 1;
		if (!add_sites(frames, store_location(frames->store, id)) ||
		    !map_set_number(&frames->by_location, id, first))
			return false;
	}
	for (const struct site *site = &frames->sites.items[first - 1];
	     VEC_PUSH(&frames->stack, *site); site++)
		if (!site->inlined)
			return true;
	return false;
}

/* Every thread's stack begins with these, and on a screen they would take the room. */
static void drop_start_up(struct frames *frames)
{
	size_t kept = frames->stack.count;
	for (; kept; kept--) {
		const struct function *function =
			frames_function(frames, frames->stack.items[kept - 1]);
		if (strcmp(function->symbol, "_start") != 0 &&
		    strncmp(text_base_name(function->dso_path), "libc.so", strlen("libc.so")) !=
			    0 &&
		    strncmp(function->symbol, "__libc_start", strlen("__libc_start")) != 0)
			break;
	}
	bool is_kernel =
		kept && strcmp(frames_function(frames, frames->stack.items[kept - 1])->dso_path,
			       "[kernel]") == 0;
	frames->stack.count = kept && !is_kernel ? kept : frames->stack.count;
}

static bool push_stack(struct frames *frames, uint32_t stack)
{
	if (stack == UNSAMPLED_STACK || !store_node(frames->store, stack).location)
		return push_named(frames, stack == UNSAMPLED_STACK ? NAME_UNSAMPLED : NAME_UNKNOWN);
	while (stack) {
		struct node node = store_node(frames->store, stack);
		if (!node.location || frames->stack.count >= DEEPEST_STACK)
			return push_named(frames, NAME_TRUNCATED);
		if (!push_location(frames, node.location))
			return false;
		stack = node.parent;
	}
	if (frames->query->without_start_up)
		drop_start_up(frames);
	return true;
}

bool frames_expand(struct frames *frames, uint32_t stack)
{
	frames->stack.count = 0;
	return push_stack(frames, stack);
}

uint32_t stack_without_kernel(const struct store *store, uint32_t stack)
{
	for (struct node node;
	     (node = store_node(store, stack)).parent &&
	     strcmp(store_module_path(store, store_location(store, node.location).module),
		    "[kernel]") == 0;)
		stack = node.parent;
	return stack;
}

static const char *frame_of_wait(const char *kind)
{
	static const char *const names[] = { "[mutex]", "[rwlock]", "[condvar]", "[semaphore]",
					     "[join]",  "[io]",     "[poll]",    "[sleep]" };
	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (strlen(kind) + 2 == strlen(names[i]) &&
		    strncmp(names[i] + 1, kind, strlen(kind)) == 0)
			return names[i];
	return "[wait]";
}

bool frames_expand_weighed(struct frames *frames, const struct weighed_stack *weighed)
{
	if (!weighed->wait)
		return frames_expand(frames, weighed->stack);
	/* The kernel's frames tell one kind of I/O from another, and are the same for all locks. */
	bool needs_kernel = strcmp(weighed->wait, "io") == 0 || strcmp(weighed->wait, "other") == 0;
	frames->stack.count = 0;
	return push_named(frames, frame_of_wait(weighed->wait)) &&
	       push_stack(frames, needs_kernel
					  ? weighed->stack
					  : stack_without_kernel(frames->store, weighed->stack));
}

bool frames_are_chosen(const struct frames *frames, bool by_any)
{
	bool chosen = false;
	bool is_leaf = true;
	uint32_t focused = 0;
	VEC_EACH(site, &frames->stack) {
		chosen |= (by_any || is_leaf) && frames_function(frames, *site)->chosen;
		focused |= frames_function(frames, *site)->focused;
		is_leaf &= site->inlined;
	}
	return chosen && focused == frames->all_focuses;
}

static void mark_hot_modules(struct frames *frames, const struct profile *profile)
{
	struct map samples = { 0 };
	VEC_EACH(weighed, &profile->stacks) {
		uint32_t module = store_location(frames->store,
						 store_node(frames->store, weighed->stack).location)
					  .module;
		struct map_slot *slot = map_insert(&samples, module);
		if (slot &&
		    (slot->number += (uint64_t)weighed->samples) * 50 > (uint64_t)profile->samples)
			map_insert(&frames->hot_modules, module);
	}
	map_free(&samples);
}

int frames_gather(struct frames *frames, struct profile *profile, bool by_thread,
		  bool with_unsampled)
{
	int err = profile_gather(frames->store, frames->query, by_thread, profile);
	mark_hot_modules(frames, profile);
	return err || !with_unsampled
		       ? err
		       : profile_add_unsampled(frames->store, frames->query, by_thread, profile);
}

void frames_free(struct frames *frames)
{
	VEC_FREE(&frames->functions);
	VEC_FREE(&frames->sites);
	VEC_FREE(&frames->stack);
	map_free(&frames->by_location);
	map_free(&frames->by_name);
	map_free(&frames->hot_modules);
}
