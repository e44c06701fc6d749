/* Finds return addresses on x86-64 from frame pointers. */
#include "unwind/arch_steps.h"

#include <sys/uio.h>

#include "binary/x86_64.h"
#include "unwind/callers.h"

#define WORD_BYTES sizeof(uint64_t)
#define MOST_WORDS_SEEN 512

static struct candidate judge(const struct step *step, uint64_t place)
{
	uint64_t word;
	return step_read(step, place, &word) ? callers_judge(step, word, place > step->memory.start)
					     : (struct candidate){ 0 };
}

/*
 * Whether `a` is the better candidate. If both call code before the frame's address, the later
 * target is the start of this function.
 */
static bool is_closer(const struct candidate *a, const struct candidate *b)
{
	return a->likelihood == CALLS_HERE &&
	       (b->likelihood != CALLS_HERE || a->target > b->target);
}

/* Generated code has no file, so it is read from the process. */
static bool read_code(const struct step *step, uint8_t *code)
{
	uint64_t linked;
	const struct image *image = space_find_image(step->space, step->address, &linked);
	if (image)
		return image_read(image, linked, code, X86_LOOKAHEAD_BYTES);
	struct iovec local = { code, X86_LOOKAHEAD_BYTES };
	struct iovec remote = { (void *)(uintptr_t)step->address, X86_LOOKAHEAD_BYTES };
	return process_vm_readv(step->space->pid, &local, 1, &remote, 1, 0) > 0;
}

/*
 * If an interrupted function has not set up its frame pointer at this moment, gives the bytes that
 * it has pushed. Otherwise gives -1. `framed` is the return address that the frame pointer leads
 * to.
 */
static int pushed_without_frame(const struct step *step, uint64_t sp,
				const struct candidate *framed)
{
	uint8_t code[X86_LOOKAHEAD_BYTES] = { 0 };
	struct candidate top = judge(step, sp);
	if (top.likelihood == IMPOSSIBLE && judge(step, sp + WORD_BYTES).likelihood == IMPOSSIBLE)
		return -1;
	bool known = read_code(step, code);
	if (known && x86_pushed_at(code) >= 0)
		return x86_pushed_at(code);
	if (top.likelihood != POSSIBLE)
		return is_closer(&top, framed) ? 0 : -1;
	/* A word that points into this same function is left over from a call that it made. */
	if (callers_own_symbol(step, &(uint64_t){ 0 }) &&
	    (framed->likelihood == CALLS_HERE || callers_is_inside(step, top.word)))
		return -1;
	/*
	 * Generated code leaves some slots of its frames unwritten, and those can hold old return
	 * addresses.
	 */
	bool in_jit = !module_open(step->module);
	bool is_likely = framed->likelihood == IMPOSSIBLE ||
			 (top.has_unwind_entry && framed->has_unwind_entry);
	return !in_jit || is_likely || (known && x86_have_prologue_ahead(code)) ? 0 : -1;
}

/*
 * If this function keeps no frame pointer, the register still belongs to an outer function, and
 * following it would skip callers. A likely return address below the frame pointer is the sign of
 * that.
 */
static bool hides_a_caller(const struct step *step, uint64_t sp, uint64_t fp,
			   const struct candidate *framed)
{
	uint64_t end = MIN(fp, sp + MOST_WORDS_SEEN * WORD_BYTES);
	for (uint64_t place = sp; module_open(step->module) && place < end; place += WORD_BYTES) {
		struct candidate inner = judge(step, place);
		if (is_closer(&inner, framed) ||
		    (inner.likelihood == POSSIBLE && inner.has_unwind_entry &&
		     framed->has_unwind_entry && framed->likelihood != CALLS_HERE))
			return true;
	}
	return false;
}

static int step_without_table(struct step *step)
{
	struct registers *registers = &step->registers;
	const struct arch *arch = step->arch;
	uint64_t sp = registers->values[arch->sp];
	uint64_t fp = registers->values[arch->fp];
	bool has_fp = step_knows(step, arch->fp) && fp >= sp && fp % WORD_BYTES == 0;
	struct candidate framed = has_fp ? judge(step, fp + WORD_BYTES) : (struct candidate){ 0 };
	int pushed = step->interrupted ? pushed_without_frame(step, sp, &framed) : -1;
	if (pushed >= 0) {
		registers->values[arch->sp] = sp + (uint64_t)pushed + WORD_BYTES;
		return step_read(step, sp + (uint64_t)pushed, &registers->pc) ? 0 : -ENODATA;
	}
	if (!step->memory.size_bytes ||
	    (has_fp && !step_read(step, fp + WORD_BYTES, &registers->pc) && fp - sp < MIB))
		return -ENODATA;
	if (framed.likelihood == IMPOSSIBLE || hides_a_caller(step, sp, fp, &framed) ||
	    !step_read(step, fp, &registers->values[arch->fp]))
		return -EINVAL;
	registers->values[arch->sp] = fp + 2 * WORD_BYTES;
	registers->known = BIT(arch->sp) | BIT(arch->fp);
	return 0;
}

int x86_64_step(struct step *step)
{
	return step->arch == &arch_x86_64 && step->rule->kind == RULE_NO_TABLE
		       ? step_without_table(step)
		       : -EINVAL;
}
