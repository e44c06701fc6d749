/* Checks candidate return addresses against the code that they point to. */
#include "unwind/callers.h"

#define FEWEST_ADDRESS_BITS 39

/*
 * A signature fills the bits above the highest possible address, which depends on how the kernel
 * was built. The loader is mapped close to that address, so the last mapping shows how many bits
 * count.
 */
uint64_t callers_plain_address(const struct step *step, uint64_t word)
{
	const struct space *space = step->space;
	if (step->arch != &arch_arm64)
		return word & ~(uint64_t)step->arch->thumb_bit;
	uint64_t highest = space->mappings.count ? VEC_LAST(&space->mappings)->end - 1 : 0;
	return word & UINT64_MAX >> __builtin_clzll(highest | BIT(FEWEST_ADDRESS_BITS - 1));
}

static bool has_unwind_entry(const struct image *image, uint64_t linked)
{
	return !image_is_stub(image, linked) && eh_frame_find(&image->eh_frame, linked).entry;
}

const struct symbol *callers_own_symbol(const struct step *step, uint64_t *here)
{
	bool has_image = space_find_image(step->space, step->address, here);
	return has_image ? module_find_function(step->module, *here) : NULL;
}

/*
 * Judges a direct call by its target. Without a symbol, the target is taken as the start of this
 * function if it lies before the frame's address and no FDE starts between the two.
 */
static enum likelihood judge_target(const struct step *step, uint64_t target)
{
	uint64_t linked;
	uint64_t here = 0;
	const struct image *image = space_find_image(step->space, target, &linked);
	if (!image)
		return space_find(step->space, target) ? POSSIBLE : IMPOSSIBLE;
	const struct symbol *own = callers_own_symbol(step, &here);
	const struct eh_frame *table = &image->eh_frame;
	if (image == module_open(step->module) &&
	    (own ? linked == own->start
		 : linked <= here && !image_is_stub(image, linked) &&
			     eh_frame_count_up_to(table, linked) ==
				     eh_frame_count_up_to(table, here)))
		return CALLS_HERE;
	/* A stub, or other code without a table, may have jumped on to this frame's function. */
	return has_unwind_entry(image, linked) ? IMPOSSIBLE : POSSIBLE;
}

struct candidate callers_judge(const struct step *step, uint64_t word, bool may_be_label)
{
	struct candidate candidate = { .word = callers_plain_address(step, word) };
	const struct mapping *mapping = space_find(step->space, candidate.word - 1);
	uint64_t linked;
	const struct image *image =
		mapping ? space_find_image(step->space, candidate.word - 1, &linked) : NULL;
	if (!image) {
		if (mapping && module_info(mapping->module)->kind == MODULE_ANONYMOUS)
			candidate.likelihood = POSSIBLE;
		return candidate;
	}
	int32_t distance;
	enum call_kind call = module_call_before(mapping->module, linked + 1, &distance);
	candidate.follows_call = call != CALL_NONE;
	candidate.has_unwind_entry = has_unwind_entry(image, linked);
	if (call == CALL_DIRECT) {
		candidate.target = candidate.word + (uint64_t)(int64_t)distance;
		candidate.likelihood = judge_target(step, candidate.target);
	} else if (call == CALL_INDIRECT ||
		   (may_be_label && !candidate.has_unwind_entry && image->eh_frame.index.count)) {
		candidate.likelihood = POSSIBLE;
	}
	return candidate;
}

bool callers_is_inside(const struct step *step, uint64_t word)
{
	uint64_t here = 0;
	const struct symbol *own = callers_own_symbol(step, &here);
	return own && word - (step->address - here) - own->start <= own->end - own->start;
}
