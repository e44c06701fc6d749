/* Checks candidate return addresses against the code that they point to. */
#include "unwind/callers.h"

#include "binary/analysis/analysis.h"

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

static bool is_generated(const struct module *module)
{
	return module_info(module)->kind == MODULE_ANONYMOUS ||
	       module_info(module)->kind == MODULE_JIT;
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

/* No call leads to the code that ends a fiber, and that code has no caller to return to. */
static bool ends_fiber(const struct step *step, struct module *module, uint64_t offset,
		       uint64_t linked)
{
	uint8_t code[STUB_BYTES];
	if (module_find_rule(module, step->arch, offset)->kind == RULE_ROOT ||
	    (step->arch->ends_context &&
	     image_read(module_open(module), linked, code, sizeof(code)) &&
	     step->arch->ends_context(code)))
		return true;
	struct analysis *analysis = module_analysis(module);
	if (!analysis || step->analysis_work > STEP_MOST_ANALYSIS_WORK)
		return false;
	struct position position = analysis_position(analysis, linked);
	const struct answer *answer = analysis_recall(analysis, position, FROM_EPILOGUE);
	if (!answer)
		answer = analysis_work_out(analysis, position, FROM_EPILOGUE, 0);
	return answer->outcome == LAYOUT_NEVER_RETURNS &&
	       analysis_call_ahead(analysis, position.address) != AHEAD_NOTHING;
}

enum return_kind callers_classify(const struct step *step, uint64_t word)
{
	uint64_t address = callers_plain_address(step, word);
	const struct mapping *mapping = space_find(step->space, address - 1);
	if (!mapping)
		return RETURN_NOWHERE;
	struct module *module = mapping->module;
	const struct image *image = module_open(module);
	uint64_t offset = mapping_offset(mapping, address - 1);
	uint64_t linked;
	int32_t distance;
	if (!image)
		return is_generated(module) ? RETURN_TO_JIT : RETURN_NOWHERE;
	if (!image_address_of(image, offset, &linked))
		return RETURN_NOWHERE;
	if (module_call_before(module, linked + 1, &distance) != CALL_NONE)
		return RETURN_AFTER_CALL;
	if (module_find_rule(module, step->arch, offset)->signal_frame)
		return RETURN_TO_SIGNAL;
	return ends_fiber(step, module, offset + 1, linked + 1) ? RETURN_TO_ENTRY : RETURN_NOWHERE;
}

struct candidate callers_judge(const struct step *step, uint64_t word, bool may_be_label)
{
	struct candidate candidate = { .word = callers_plain_address(step, word) };
	const struct mapping *mapping = space_find(step->space, candidate.word - 1);
	uint64_t linked;
	const struct image *image =
		mapping ? space_find_image(step->space, candidate.word - 1, &linked) : NULL;
	if (!image) {
		if (mapping && is_generated(mapping->module))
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
