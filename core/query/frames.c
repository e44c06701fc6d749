#include "query/frames.h"

#include "query/profile.h"

/* More than any unwinder gives; a file could claim millions. */
#define DEEPEST_STACK 16384

static bool push_named(struct frames *frames, const char *dso_path, const char *symbol)
{
	struct function function = { dso_path, symbol, hash_text(0, dso_path), hash_text(0, symbol),
				     false };
	struct map_slot *slot =
		map_insert(&frames->by_name, hash_bytes(function.dso_hash, &function.symbol_hash,
							sizeof(function.symbol_hash)));
	if (slot && !slot->number) {
		function.chosen = filter_has_code(&frames->query->filter, dso_path, symbol);
		if (!VEC_PUSH(&frames->functions, function))
			return false;
		slot->number = frames->functions.count;
	}
	return slot && VEC_PUSH(&frames->stack, (struct site){ (uint32_t)slot->number - 1 });
}

static const char *or_unknown(const char *name)
{
	return *name ? name : NAME_UNKNOWN;
}

static bool push_location(struct frames *frames, uint32_t id)
{
	uint64_t known = map_number(&frames->by_location, id);
	if (known)
		return VEC_PUSH(&frames->stack, (struct site){ (uint32_t)known - 1 });
	struct location location = store_location(frames->store, id);
	return push_named(frames, or_unknown(store_module_path(frames->store, location.module)),
			  or_unknown(store_function_name(frames->store, location.name))) &&
	       map_set_number(&frames->by_location, id, VEC_LAST(&frames->stack)->function + 1);
}

bool frames_expand(struct frames *frames, uint32_t stack)
{
	frames->stack.count = 0;
	if (stack == UNSAMPLED_STACK)
		return push_named(frames, NAME_UNSAMPLED, NAME_UNSAMPLED);
	if (!store_node(frames->store, stack).location)
		return push_named(frames, NAME_UNKNOWN, NAME_UNKNOWN);
	while (stack) {
		struct node node = store_node(frames->store, stack);
		if (!node.location || frames->stack.count == DEEPEST_STACK)
			return push_named(frames, NAME_TRUNCATED, NAME_TRUNCATED);
		if (!push_location(frames, node.location))
			return false;
		stack = node.parent;
	}
	return true;
}

bool frames_are_chosen(const struct frames *frames, bool by_any)
{
	for (size_t i = 0; i < (by_any ? frames->stack.count : 1); i++)
		if (frames_function(frames, frames->stack.items[i])->chosen)
			return true;
	return false;
}

void frames_free(struct frames *frames)
{
	VEC_FREE(&frames->functions);
	VEC_FREE(&frames->stack);
	map_free(&frames->by_location);
	map_free(&frames->by_name);
}
