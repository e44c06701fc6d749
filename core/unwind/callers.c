#include "unwind/callers.h"

#define FEWEST_ADDRESS_BITS 39

/* The signature lies above the highest address, which depends on the kernel. Its loader is near
 * that. */
uint64_t callers_plain_address(const struct arch *arch, const struct space *space, uint64_t word)
{
	if (arch != &arch_arm64)
		return word & ~(arch == &arch_arm ? 1ULL : 0);
	uint64_t highest = space->mappings.count ? VEC_LAST(&space->mappings)->end - 1 : 0;
	return word & UINT64_MAX >> __builtin_clzll(highest | BIT(FEWEST_ADDRESS_BITS - 1));
}

const struct image *callers_image_at(const struct space *space, uint64_t address, uint64_t *linked)
{
	const struct mapping *mapping = space_find(space, address);
	if (mapping)
		module_open(mapping->module);
	const struct image *image = mapping ? mapping->module->image : NULL;
	return image && image_address_of(image, address - mapping->start + mapping->offset, linked)
		       ? image
		       : NULL;
}

static bool is_tabled(const struct image *image, uint64_t linked)
{
	return !image_is_stub(image, linked) &&
	       image_find_fde(image, linked, &(uint64_t){ 0 }, &(uint64_t){ 0 });
}

/* The kind of call is in the low byte, and its distance above. */
static uint64_t call_before(struct module *module, uint64_t linked)
{
	struct map_slot *slot = map_insert(&module->calls, linked);
	int32_t distance = 0;
	if (slot && !slot->number) {
		enum call_kind kind = image_call_before(module->image, linked, &distance);
		slot->number = pair_key((uint32_t)distance, 0x100U | kind);
	}
	return slot ? slot->number : CALL_NONE;
}

const struct symbol *callers_own_symbol(const struct step *step, uint64_t *here)
{
	struct module *module = step->frame->module;
	if (!callers_image_at(step->space, step->address, here))
		return NULL;
	if (!module->has_functions)
		symbols_load_elf(&module->functions, module->image, module->image, true);
	module->has_functions = true;
	return symbols_find(&module->functions, *here);
}

static enum likelihood judge_target(const struct step *step, uint64_t target)
{
	uint64_t linked;
	uint64_t here = 0;
	const struct image *image = callers_image_at(step->space, target, &linked);
	if (!image)
		return space_find(step->space, target) ? POSSIBLE : IMPOSSIBLE;
	const struct symbol *own = callers_own_symbol(step, &here);
	if (image == step->frame->module->image &&
	    (own ? linked == own->start
		 : linked <= here && !image_has_fde_between(image, linked, here) &&
			     !image_is_stub(image, linked)))
		return CALLS_HERE;
	/* A stub, or other code without a table, may have jumped on to this. */
	return is_tabled(image, linked) ? IMPOSSIBLE : POSSIBLE;
}

struct candidate callers_judge(const struct step *step, uint64_t word, bool may_be_label)
{
	struct candidate candidate = { .word = callers_plain_address(step->arch, step->space,
								     word) };
	const struct mapping *mapping = space_find(step->space, candidate.word - 1);
	uint64_t linked;
	const struct image *image =
		mapping ? callers_image_at(step->space, candidate.word - 1, &linked) : NULL;
	if (!image) {
		candidate.likelihood = mapping && mapping->module->kind == MODULE_ANONYMOUS
					       ? POSSIBLE
					       : IMPOSSIBLE;
		return candidate;
	}
	uint64_t call = call_before(mapping->module, linked + 1);
	candidate.follows_call = (uint8_t)call != CALL_NONE;
	candidate.tabled = is_tabled(image, linked);
	if ((uint8_t)call == CALL_DIRECT) {
		candidate.target = candidate.word + (uint64_t)(int64_t)(int32_t)(call >> 32);
		candidate.likelihood = judge_target(step, candidate.target);
	} else {
		candidate.likelihood =
			(uint8_t)call == CALL_INDIRECT || (!candidate.tabled &&
							   image->index.count > 0 && may_be_label)
				? POSSIBLE
				: IMPOSSIBLE;
	}
	return candidate;
}

bool callers_is_inside(const struct step *step, uint64_t word)
{
	uint64_t here = 0;
	const struct symbol *own = callers_own_symbol(step, &here);
	return own && word - (step->address - here) - own->start <= own->end - own->start;
}
