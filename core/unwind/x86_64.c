#include "unwind/x86_64.h"

#include <errno.h>
#include <sys/uio.h>

#include "binary/x86_64.h"
#include "unwind/callers.h"

#define WORD_BYTES sizeof(uint64_t)
#define MOST_WORDS_SEEN 512

static struct candidate judge(const struct step *step, uint64_t place)
{
	uint64_t word;
	return memory_read(step->memory, place, &word)
		       ? callers_judge(step, word, place > step->memory->start)
		       : (struct candidate){ 0 };
}

/* Of two calls into code before this address, the later start is this function's. */
static bool is_closer(const struct candidate *a, const struct candidate *b)
{
	return a->likelihood == CALLS_HERE &&
	       (b->likelihood != CALLS_HERE || a->target > b->target);
}

static bool read_code(const struct step *step, uint8_t *code)
{
	uint64_t linked;
	const struct image *image = callers_image_at(step->space, step->address, &linked);
	if (image)
		return image_read(image, linked, code, LOOKAHEAD_BYTES);
	struct iovec local = { code, LOOKAHEAD_BYTES };
	struct iovec remote = { (void *)(uintptr_t)step->address, LOOKAHEAD_BYTES };
	return process_vm_readv(step->space->pid, &local, 1, &remote, 1, 0) > 0;
}

/* How much an interrupted function has pushed, if it has no frame at this moment; else -1. */
static int pushed_without_frame(const struct step *step, uint64_t sp,
				const struct candidate *framed)
{
	uint8_t code[LOOKAHEAD_BYTES] = { 0 };
	struct candidate top = judge(step, sp);
	if (top.likelihood == IMPOSSIBLE && judge(step, sp + WORD_BYTES).likelihood == IMPOSSIBLE)
		return -1;
	bool known = read_code(step, code);
	if (known && x86_pushed_at(code) >= 0)
		return x86_pushed_at(code);
	if (top.likelihood != POSSIBLE)
		return is_closer(&top, framed) ? 0 : -1;
	/* A word that returns into this very function is left from a call that it made. */
	if (callers_own_symbol(step, &(uint64_t){ 0 }) &&
	    (framed->likelihood == CALLS_HERE || callers_is_inside(step, top.word)))
		return -1;
	/* A JIT leaves slots of its frames unwritten, and they can hold old return addresses. */
	bool in_jit = !step->frame->module->image;
	return !in_jit || framed->likelihood == IMPOSSIBLE || (top.tabled && framed->tabled) ||
			       (known && x86_have_prologue_ahead(code))
		       ? 0
		       : -1;
}

/* If this function keeps no frame pointer, the register is an outer one's, and would skip callers.
 */
static bool hides_a_caller(const struct step *step, uint64_t sp, uint64_t fp,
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

int untabled_step(const struct step *step, struct registers *registers)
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

void untabled_find_frame(const struct step *step, const struct rule *rule,
			 struct registers *registers)
{
	const struct arch *arch = step->arch;
	uint8_t code[LOOKAHEAD_BYTES];
	uint64_t linked;
	uint64_t start;
	const struct image *image = callers_image_at(step->space, step->address, &linked);
	if (!image || !image_find_fde(image, linked, &start, &(uint64_t){ 0 }) ||
	    !image_read(image, start, code, sizeof(code)))
		return;
	int64_t pushed_bytes = rule->cfa_offset;
	for (int i = 0; i < arch->saved_count; i++)
		if (rule->slots[i] != SLOT_UNCHANGED)
			pushed_bytes = MAX(pushed_bytes, -rule->slots[i]);
	/* What was read may be of the next function, and a push may stand for a small subtraction.
	 */
	const int64_t local_bytes[] = { x86_frame_bytes(code), 0, WORD_BYTES };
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
