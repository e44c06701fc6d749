#include "views/waits/work_tree.h"

#include "query/stacks/profile.h"

/* The loop's wait must recur, and at least once for this many waits during the work. */
#define FEWEST_LOOP_WAITS 3
#define MOST_WAITS_PER_LOOP_WAIT 20
#define FEWEST_WORK_SAMPLES 3
#define MOST_SIBLINGS 64 /* Each is compared with every other. */

static bool add_branch(struct work_tree *tree, uint32_t parent, const struct work_branch *waits)
{
	size_t before = tree->branches.count;
	struct work_branch *branch =
		GROUP_FOR(&tree->branches, pair_key(waits->thread, waits->node), *waits);
	if (branch && tree->branches.count > before) {
		uint64_t key = pair_key(waits->thread, parent);
		branch->next_sibling = map_number(&tree->first_child, key);
		return map_set_number(&tree->first_child, key, tree->branches.count) &&
		       map_insert(&tree->samples, waits->node);
	}
	if (branch) {
		branch->waits += waits->waits;
		branch->first_ns = MIN(branch->first_ns, waits->first_ns);
		branch->last_ns = MAX(branch->last_ns, waits->last_ns);
		branch->may_be_idle |= waits->may_be_idle;
	}
	return branch != NULL;
}

bool work_tree_add(struct work_tree *tree, const struct store *store, struct work_branch waits)
{
	for (uint32_t parent; waits.node; waits.node = parent) {
		parent = store_node(store, waits.node).parent;
		if (!add_branch(tree, parent, &waits))
			return false;
	}
	return true;
}

/* Samples in the kernel and the C library are left out, since the waiting itself causes many. */
static bool count_samples(struct work_tree *tree, const struct store *store,
			  const struct query *range)
{
	SCOPED(profile_free) struct profile profile = { 0 };
	if (!profile_gather(store, range, false, &profile))
		return false;
	VEC_EACH(weighed, &profile.stacks) {
		uint32_t leaf = store_node(store, weighed->stack).location;
		enum frame_kind kind = store_location(store, leaf).traits.kind;
		if (kind == FRAME_KERNEL || kind == FRAME_SYSTEM_LIBRARY)
			continue;
		for (uint32_t node = weighed->stack; node; node = store_node(store, node).parent) {
			struct map_slot *slot = map_find(&tree->samples, node);
			if (slot)
				slot->number += (uint64_t)weighed->samples;
		}
	}
	return true;
}

/* The waits of a thread's start-up also have little work, but they do not go on beside the work. */
static bool is_loop_of(const struct work_tree *tree, const struct work_branch *loop,
		       const struct work_branch *work)
{
	uint64_t work_samples = map_number(&tree->samples, work->node);
	int64_t middle_ns = work->first_ns + (work->last_ns - work->first_ns) / 2;
	return loop->may_be_idle && loop->waits >= FEWEST_LOOP_WAITS &&
	       loop->waits * MOST_WAITS_PER_LOOP_WAIT >= work->waits &&
	       loop->first_ns <= middle_ns && loop->last_ns >= middle_ns &&
	       work_samples >= FEWEST_WORK_SAMPLES &&
	       work_samples > 2 * map_number(&tree->samples, loop->node);
}

static bool judge_siblings(struct work_tree *tree, size_t first)
{
	const struct work_branch *siblings[MOST_SIBLINGS];
	size_t count = 0;
	for (size_t at = first; at && count < MOST_SIBLINGS; at = siblings[count++]->next_sibling)
		siblings[count] = &tree->branches.items[at - 1];
	bool ok = true;
	for (size_t loop = 0; loop < count; loop++)
		for (size_t work = 0; work < count; work++)
			if (is_loop_of(tree, siblings[loop], siblings[work]))
				ok &= map_insert(&tree->work_nodes, siblings[work]->node) &&
				      map_insert(&tree->loop_nodes, siblings[loop]->node);
	return ok;
}

bool work_tree_judge(struct work_tree *tree, const struct store *store, const struct query *range)
{
	bool has_siblings = tree->branches.count > tree->first_child.count;
	bool ok = !has_siblings || count_samples(tree, store, range);
	MAP_EACH(slot, &tree->first_child)
		ok = ok && judge_siblings(tree, slot->number);
	return ok;
}

void work_tree_free(struct work_tree *tree)
{
	GROUPS_FREE(&tree->branches);
	map_free(&tree->first_child);
	map_free(&tree->samples);
	map_free(&tree->work_nodes);
	map_free(&tree->loop_nodes);
}

static uint32_t outermost_among(const struct map *nodes, const struct store *store, uint32_t stack)
{
	uint32_t found = 0;
	for (; stack && nodes->count; stack = store_node(store, stack).parent)
		found = map_find(nodes, stack) ? stack : found;
	return found;
}

uint32_t work_tree_work_node(const struct work_tree *tree, const struct store *store,
			     uint32_t stack)
{
	return outermost_among(&tree->work_nodes, store, stack);
}

bool work_tree_is_loop(const struct work_tree *tree, const struct store *store, uint32_t stack)
{
	return outermost_among(&tree->loop_nodes, store, stack) != 0;
}

bool work_tree_has(const struct work_tree *tree, uint32_t thread, uint32_t node)
{
	return map_find(&tree->branches.index, pair_key(thread, node)) != NULL;
}
