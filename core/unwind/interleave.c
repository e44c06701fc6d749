/*
 * An interpreted frame goes just inside the native frame that holds its anchor. If that is no frame
 * of the interpreter, the thread had moved on when it was observed, and the frame is left out.
 */
#include "unwind/interleave.h"

#include "unwind/managed.h"

#define NAME_COLLECTING "[garbage collection]"

static const char *const too_late =
	"Some stacks lack their managed frames, because the thread had moved on when lanetop could "
	"read them. That is usual for a moment after a runtime starts, and on an overloaded "
	"machine.";

struct merging {
	const struct space *space;
	const struct runtime *runtime;
	const struct observation *observation;
	struct stack *stack;
	size_t first, native_count;
};

static bool is_in(const struct merging *merging, size_t index, struct address_range range)
{
	return range_has(range, merging->stack->places[index].address);
}

static size_t count_in(const struct merging *merging, struct address_range range)
{
	size_t count = 0;
	for (size_t i = merging->first; i < merging->native_count; i++)
		count += is_in(merging, i, range);
	return count;
}

/*
 * Frames without anchors each have their own call of the interpreter. The innermost call may not
 * have its frame yet, so a whole stack is matched from its root.
 */
static size_t place_by_order(const struct merging *merging, size_t *hosts)
{
	size_t calls = count_in(merging, merging->runtime->interpreter);
	size_t frames = merging->observation->count;
	bool from_root = !merging->stack->cut && frames < MOST_MANAGED_FRAMES;
	size_t extra_calls = from_root && calls > frames ? calls - frames : 0;
	size_t frame = 0;
	for (size_t i = merging->first; i < merging->native_count; i++) {
		if (!is_in(merging, i, merging->runtime->interpreter) ||
		    (extra_calls && extra_calls--))
			continue;
		while (from_root && frames - frame > calls)
			hosts[frame++] = i;
		if (frame < frames)
			hosts[frame++] = i;
	}
	return frame;
}

static size_t place_by_anchors(const struct merging *merging, size_t *hosts)
{
	const struct stack *stack = merging->stack;
	size_t host = merging->first;
	size_t frame = 0;
	for (; frame < merging->observation->count; frame++) {
		uint64_t anchor = merging->observation->frames[frame].anchor;
		while (host + 1 < merging->native_count && anchor >= stack->places[host + 1].sp)
			host++;
		if (host + 1 == merging->native_count && anchor >= stack->places[host].sp &&
		    (stack->cut || anchor == ANCHOR_BEYOND_STACK))
			break;
		bool fits = anchor >= stack->places[host].sp &&
			    stack->frames[host].module == merging->space->runtime_module;
		hosts[frame] = fits ? host : SIZE_MAX;
	}
	return frame;
}

/*
 * Returns how many frames were added. It works from the root, so that each native frame moves once.
 * The frames that are beyond the end of a cut stack become its outermost ones.
 */
static size_t insert_frames(const struct merging *merging)
{
	const struct observation *seen = merging->observation;
	struct stack *stack = merging->stack;
	size_t hosts[MOST_MANAGED_FRAMES];
	size_t placed = seen->frames[0].anchor ? place_by_anchors(merging, hosts)
					       : place_by_order(merging, hosts);
	if (seen->count == MOST_MANAGED_FRAMES && !stack->cut)
		stack->cut = CUT_BY_COPY;
	size_t added = 0;
	for (size_t i = 0; i < seen->count; i++) {
		hosts[i] = i < placed ? hosts[i] : stack->cut ? stack->count : SIZE_MAX;
		added += hosts[i] != SIZE_MAX;
	}
	if (stack->count + added >= MOST_FRAMES)
		return 0;
	size_t from = stack->count;
	size_t to = stack->count += added;
	for (size_t i = seen->count; i--;) {
		if (hosts[i] == SIZE_MAX)
			continue;
		while (from > hosts[i])
			stack->frames[--to] = stack->frames[--from];
		stack->frames[--to] = managed_stack_frame(merging->space->modules, seen->frames[i]);
	}
	return added;
}

/* The mark goes inside the innermost managed frame, which would otherwise get the blame. */
static void mark_collection(const struct merging *merging)
{
	struct stack *stack = merging->stack;
	size_t at = merging->first;
	while (at < stack->count &&
	       module_info(stack->frames[at].module)->role != MODULE_ROLE_SOURCE)
		at++;
	if (at >= stack->count || stack->count == MOST_FRAMES)
		return;
	memmove(&stack->frames[at + 1], &stack->frames[at],
		(stack->count++ - at) * sizeof(stack->frames[0]));
	struct managed_frame mark = { .function = managed_function_for(merging->runtime->functions,
								       NAME_COLLECTING,
								       NAME_COLLECTING, false) };
	stack->frames[at] = managed_stack_frame(merging->space->modules, mark);
}

static bool has_unknown_frame(const struct merging *merging)
{
	for (size_t i = merging->first; i < merging->native_count; i++)
		if (module_info(merging->stack->frames[i].module)->kind == MODULE_UNKNOWN)
			return true;
	return false;
}

void interleave(struct space *space, const struct observation *observation, size_t first,
		struct stack *stack)
{
	const struct runtime *runtime = runtime_of_entry(space->runtime);
	struct merging merging = { space, runtime, observation, stack, first, stack->count };
	bool is_interpreting = count_in(&merging, runtime->interpreter) > 0;
	stack->is_collecting = count_in(&merging, runtime->collector) ||
			       (observation && observation->is_collecting);
	bool has_frames = !runtime->type->step && observation && observation->count &&
			  first < stack->count && insert_frames(&merging);
	if (runtime->type->step ? !observation && runtime->type->prompt == PROMPT_ALWAYS &&
					  has_unknown_frame(&merging)
				: is_interpreting && !has_frames)
		stack->problem = too_late;
	if (stack->is_collecting)
		mark_collection(&merging);
}
