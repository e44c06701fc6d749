#include "stacks/untabled.h"

#include <errno.h>
#include <sys/uio.h>

#include "stacks/instructions.h"

#define WORD_BYTES sizeof(uint64_t)
#define MOST_WORDS_SEEN 512
#define BIT(reg) ((uint64_t)1 << (reg))

enum likelihood {
	IMPOSSIBLE,
	POSSIBLE,
	CALLS_HERE
};

/* A word of the stack, judged as this frame's return address. */
struct candidate {
	uint64_t word;
	enum likelihood likelihood;
	uint64_t target; /* of its call, if that is known */
	bool tabled;     /* it returns into code with an unwind entry */
};

static const struct image *image_at(const struct space *space, uint64_t address, uint64_t *linked)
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
	uint8_t code[CALL_BYTES];
	int32_t distance = 0;
	if (slot && !slot->number) {
		enum call_kind kind =
			image_read(module->image, linked - sizeof(code), code, sizeof(code))
				? instructions_call_before(code, &distance)
				: CALL_NONE;
		slot->number = pair_key((uint32_t)distance, 0x100U | kind);
	}
	return slot ? slot->number : CALL_NONE;
}

/* The symbol of this frame's function, or NULL. */
static const struct symbol *own_symbol(const struct untabled *step, uint64_t *here)
{
	struct module *module = step->frame->module;
	if (!image_at(step->space, step->address, here))
		return NULL;
	if (!module->has_functions)
		symbols_load_elf(&module->functions, module->image, module->image, true);
	module->has_functions = true;
	return symbols_find(&module->functions, *here);
}

static enum likelihood judge_target(const struct untabled *step, uint64_t target)
{
	uint64_t linked;
	uint64_t here = 0;
	const struct image *image = image_at(step->space, target, &linked);
	if (!image)
		return space_find(step->space, target) ? POSSIBLE : IMPOSSIBLE;
	const struct symbol *own = own_symbol(step, &here);
	if (image == step->frame->module->image &&
	    (own ? linked == own->start
		 : linked <= here && !image_has_fde_between(image, linked, here) &&
			     !image_is_stub(image, linked)))
		return CALLS_HERE;
	/* A stub, or other code without a table, may have jumped on to this. */
	return is_tabled(image, linked) ? IMPOSSIBLE : POSSIBLE;
}

static struct candidate judge(const struct untabled *step, uint64_t place)
{
	struct candidate candidate = { 0 };
	const struct mapping *mapping = memory_read(step->memory, place, &candidate.word)
						? space_find(step->space, candidate.word - 1)
						: NULL;
	uint64_t linked;
	const struct image *image =
		mapping ? image_at(step->space, candidate.word - 1, &linked) : NULL;
	if (!image) {
		candidate.likelihood = mapping && mapping->module->kind == MODULE_ANONYMOUS
					       ? POSSIBLE
					       : IMPOSSIBLE;
		return candidate;
	}
	uint64_t call = call_before(mapping->module, linked + 1);
	candidate.tabled = is_tabled(image, linked);
	if ((uint8_t)call == CALL_DIRECT) {
		candidate.target = candidate.word + (uint64_t)(int64_t)(int32_t)(call >> 32);
		candidate.likelihood = judge_target(step, candidate.target);
	} else {
		/* Hand-written code also resumes at labels that it has pushed itself. */
		candidate.likelihood =
			(uint8_t)call == CALL_INDIRECT ||
					(!candidate.tabled && image->index.count > 0 &&
					 place > step->memory->start)
				? POSSIBLE
				: IMPOSSIBLE;
	}
	return candidate;
}

/* Of two calls into code before this address, the later start is this function's. */
static bool is_closer(const struct candidate *a, const struct candidate *b)
{
	return a->likelihood == CALLS_HERE &&
	       (b->likelihood != CALLS_HERE || a->target > b->target);
}

static bool read_code(const struct untabled *step, uint8_t *code)
{
	uint64_t linked;
	const struct image *image = image_at(step->space, step->address, &linked);
	if (image)
		return image_read(image, linked, code, LOOKAHEAD_BYTES);
	struct iovec local = { code, LOOKAHEAD_BYTES };
	struct iovec remote = { (void *)(uintptr_t)step->address, LOOKAHEAD_BYTES };
	return process_vm_readv(step->space->pid, &local, 1, &remote, 1, 0) > 0;
}

/* How much an interrupted function has pushed, if it has no frame at this moment; else -1. */
static int pushed_without_frame(const struct untabled *step, uint64_t sp,
				const struct candidate *framed)
{
	uint8_t code[LOOKAHEAD_BYTES] = { 0 };
	struct candidate top = judge(step, sp);
	if (top.likelihood == IMPOSSIBLE && judge(step, sp + WORD_BYTES).likelihood == IMPOSSIBLE)
		return -1;
	bool known = read_code(step, code);
	if (known && instructions_pushed_at(code) >= 0)
		return instructions_pushed_at(code);
	if (top.likelihood != POSSIBLE)
		return is_closer(&top, framed) ? 0 : -1;
	/* A word that returns into this very function is left from a call that it made. */
	uint64_t here = 0;
	const struct symbol *own = own_symbol(step, &here);
	if (own && (framed->likelihood == CALLS_HERE ||
		    top.word - (step->address - here) - own->start <= own->end - own->start))
		return -1;
	/* A JIT leaves slots of its frames unwritten, and they can hold old return addresses. */
	bool in_jit = !step->frame->module->image;
	return !in_jit || framed->likelihood == IMPOSSIBLE || (top.tabled && framed->tabled) ||
			       (known && instructions_have_prologue_ahead(code))
		       ? 0
		       : -1;
}

/* If this function keeps no frame pointer, the register is an outer one's, and would skip callers.
 */
static bool hides_a_caller(const struct untabled *step, uint64_t sp, uint64_t fp,
			   const struct candidate *framed)
{
	for (uint64_t place = sp;
	     step->frame->module->image && place < MIN(fp, sp + MOST_WORDS_SEEN * WORD_BYTES);
	     place += WORD_BYTES) {
		struct candidate inner = judge(step, place);
		if (is_closer(&inner, framed) ||
		    (inner.likelihood == POSSIBLE && inner.tabled && framed->tabled &&
		     framed->likelihood != CALLS_HERE))
			return true;
	}
	return false;
}

int untabled_step(const struct untabled *step, struct registers *registers)
{
	const struct arch *arch = step->arch;
	uint64_t sp = registers->values[arch->sp];
	uint64_t fp = registers->values[arch->fp];
	bool has_fp = registers->known & BIT(arch->fp) && fp >= sp && fp % WORD_BYTES == 0;
	struct candidate framed = has_fp ? judge(step, fp + WORD_BYTES) : (struct candidate){ 0 };
	int pushed = step->interrupted ? pushed_without_frame(step, sp, &framed) : -1;
	if (pushed >= 0) {
		registers->values[arch->sp] = sp + (uint64_t)pushed + WORD_BYTES;
		return memory_read(step->memory, sp + (uint64_t)pushed, &registers->pc) ? 0
											: -ENODATA;
	}
	if (!step->memory->size_bytes ||
	    (has_fp && !memory_read(step->memory, fp + WORD_BYTES, &registers->pc) &&
	     fp - sp < MIB))
		return -ENODATA;
	if (framed.likelihood == IMPOSSIBLE || hides_a_caller(step, sp, fp, &framed) ||
	    !memory_read(step->memory, fp, &registers->values[arch->fp]))
		return -EINVAL;
	registers->values[arch->sp] = fp + 2 * WORD_BYTES;
	registers->known = BIT(arch->sp) | BIT(arch->fp);
	return 0;
}

void untabled_find_frame(const struct untabled *step, const struct rule *rule,
			 struct registers *registers)
{
	const struct arch *arch = step->arch;
	uint8_t code[LOOKAHEAD_BYTES];
	uint64_t linked;
	uint64_t start;
	const struct image *image = image_at(step->space, step->address, &linked);
	if (!image || !image_find_fde(image, linked, &start, &(uint64_t){ 0 }) ||
	    !image_read(image, start, code, sizeof(code)))
		return;
	int64_t pushed_bytes = rule->cfa_offset;
	for (int i = 0; i < arch->saved_count; i++)
		if (rule->slots[i] != SLOT_UNCHANGED)
			pushed_bytes = MAX(pushed_bytes, -rule->slots[i]);
	/* What was read may be of the next function, and a push may stand for a small subtraction.
	 */
	const int64_t local_bytes[] = { instructions_frame_bytes(code), 0, WORD_BYTES };
	for (size_t i = 0; i < COUNT_OF(local_bytes); i++) {
		uint64_t cfa =
			registers->values[arch->sp] + (uint64_t)(pushed_bytes + local_bytes[i]);
		struct candidate caller = judge(step, cfa + (uint64_t)rule->return_slot);
		if (caller.likelihood == CALLS_HERE ||
		    (caller.likelihood == POSSIBLE && (!i || !local_bytes[0]))) {
			registers->values[arch->fp] = cfa - (uint64_t)rule->cfa_offset;
			registers->known |= BIT(arch->fp);
			return;
		}
	}
}
