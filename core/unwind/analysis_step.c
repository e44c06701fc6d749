/* Applies the layouts that the analysis finds, and accepts one if it leads to a real caller. */
#include "unwind/analysis_step.h"

#include "binary/analysis/analysis.h"
#include "unwind/callers.h"

#define LARGEST_FRAME_BYTES MIB
#define MOST_SCANNED_WORDS 256

/* Returns -ENODATA if the value is probably on the stack, but beyond the copy. */
static int evaluate(const struct step *step, struct value value, uint64_t *result)
{
	if (!value_is_known(value) || !step_knows(step, value.origin))
		return -EINVAL;
	*result = step->registers.values[value.origin] + (uint64_t)value.offsets[0];
	for (int i = 1; i <= value.loads; i++) {
		uint64_t address = *result;
		if (!step_read(step, address, result))
			return address - step->registers.values[step->arch->sp] <
					       LARGEST_FRAME_BYTES
				       ? -ENODATA
				       : -EINVAL;
		*result += (uint64_t)value.offsets[i];
	}
	return 0;
}

static int follow(struct step *step, const struct layout *layout)
{
	const struct arch *arch = step->arch;
	struct registers *registers = &step->registers;
	uint64_t pc;
	uint64_t sp = 0;
	int err = evaluate(step, layout->pc, &pc);
	if (err)
		return err;
	bool has_sp = evaluate(step, layout->sp, &sp) == 0;
	/* Only a function that has made no call can share its stack pointer with its caller. */
	if (has_sp ? sp < registers->values[arch->sp] + !step->interrupted : !step->interrupted)
		return -EINVAL;
	enum return_kind kind = callers_classify(step, pc);
	if (kind == RETURN_NOWHERE)
		return -EINVAL;

	uint64_t saved[ARCH_MOST_SAVED] = { 0 };
	uint64_t known = registers->known & layout->unchanged;
	for (int i = 0; i < arch->saved_count; i++)
		known |= evaluate(step, layout->saved[i], &saved[i]) == 0 ? BIT(arch->saved[i]) : 0;
	for (int i = 0; i < arch->saved_count; i++)
		if (known & BIT(arch->saved[i]) & ~(uint64_t)layout->unchanged)
			registers->values[arch->saved[i]] = saved[i];
	known &= ~BIT(arch->sp) & (arch->link == NO_REGISTER ? UINT64_MAX : ~BIT(arch->link));
	registers->known = known | (has_sp ? BIT(arch->sp) : 0);
	registers->values[arch->sp] = has_sp ? sp : registers->values[arch->sp];
	registers->pc = pc;
	step->returns_to_entry = kind == RETURN_TO_ENTRY;
	return 0;
}

/*
 * On x86, a function's return address is somewhere above its stack pointer. If the first word up
 * there that points to code is the one after the frame pointer's slot, then the function keeps a
 * frame pointer. In a large program that keeps them, this saves most of the analysis.
 */
static bool proves_frame_pointer(const struct step *step)
{
	const struct arch *arch = step->arch;
	uint64_t at = step->registers.values[arch->sp];
	uint64_t slot = step->registers.values[arch->fp] + arch->word_bytes;
	uint64_t word;
	if (arch->link != NO_REGISTER || !step_knows(step, arch->fp) ||
	    slot - at - 1 >= (uint64_t)MOST_SCANNED_WORDS * arch->word_bytes)
		return false;
	for (; at < slot; at += arch->word_bytes)
		if (!step_read(step, at, &word) || space_find(step->space, word))
			return false;
	uint64_t outer_fp;
	return at == slot && step_read(step, slot, &word) &&
	       step_read(step, slot - arch->word_bytes, &outer_fp) && outer_fp > slot &&
	       outer_fp - slot < LARGEST_FRAME_BYTES &&
	       callers_classify(step, word) == RETURN_AFTER_CALL;
}

/* Gives the function's start if a table or a symbol tells it, and otherwise 0. */
static uint64_t known_start(const struct step *step, uint64_t linked)
{
	struct fde fde = eh_frame_find(&module_open(step->module)->eh_frame, linked);
	const struct symbol *symbol = fde.entry ? NULL : module_find_function(step->module, linked);
	return symbol && !symbol_end_is_guess(symbol) ? symbol->start : fde.start;
}

/* The frame that is being unwound, as the analysis knows it. */
struct subject {
	struct analysis *analysis;
	uint64_t linked;
	struct position position;
};

static const struct answer *ask(struct step *step, const struct subject *subject,
				enum layout_source source)
{
	static const struct answer unknown = { .outcome = LAYOUT_UNKNOWN };
	struct analysis *analysis = subject->analysis;
	const struct answer *answer = analysis_recall(analysis, subject->position, source);
	if (answer || step->analysis_work > STEP_MOST_ANALYSIS_WORK)
		return answer ? answer : &unknown;
	if (source == FROM_EPILOGUE && proves_frame_pointer(step))
		return analysis_set_frame_pointer(analysis, subject->position);
	uint64_t work = analysis_work(analysis);
	answer =
		analysis_work_out(analysis, subject->position, source,
				  source == FROM_EPILOGUE ? 0 : known_start(step, subject->linked));
	step->analysis_work += analysis_work(analysis) - work;
	return answer;
}

static bool has_frame_record(const struct step *step)
{
	const struct arch *arch = step->arch;
	uint64_t word;
	return step_knows(step, arch->fp) &&
	       step_read(step, step->registers.values[arch->fp] + arch->word_bytes, &word) &&
	       callers_classify(step, word) == RETURN_AFTER_CALL;
}

/*
 * The first function of a thread or a fiber calls through a pointer, and never returns. It has no
 * return address to keep, or it ends the thread with a system call. Nothing need follow that call,
 * so the analysis may have run on into the next function.
 */
static bool starts_stack(const struct step *step, const struct subject *subject,
			 enum outcome by_epilogue, enum outcome by_prologue)
{
	int32_t distance;
	return !step->interrupted &&
	       module_call_before(step->module, subject->linked + 1, &distance) == CALL_INDIRECT &&
	       ((by_epilogue == LAYOUT_NEVER_RETURNS && by_prologue == LAYOUT_NO_FRAME) ||
		analysis_call_ahead(subject->analysis, subject->position.address) ==
			AHEAD_SYSTEM_CALL) &&
	       !has_frame_record(step);
}

/*
 * Code that aligns its stack saves the old stack pointer in its frame. If it then moves the stack
 * pointer in a loop, as OpenSSL's SHA-2 does, the path that leaves the loop at once puts that slot
 * too far up. This looks for it nearer by: a word that points up the stack, to a return address.
 */
static int follow_nearer_slot(struct step *step, struct layout layout)
{
	const int word_bytes = step->arch->word_bytes;
	const struct value saved_sp = layout.pc;
	if (saved_sp.origin != step->arch->sp || saved_sp.loads != 2)
		return -EINVAL;
	struct value *values[2 + ARCH_MOST_SAVED] = { &layout.pc, &layout.sp };
	size_t count = 2;
	for (int i = 0; i < step->arch->saved_count; i++)
		if (layout.saved[i].loads == 2)
			values[count++] = &layout.saved[i];
	int32_t end = MIN(saved_sp.offsets[0], MOST_SCANNED_WORDS * word_bytes);
	for (int32_t offset = 0; offset < end; offset += word_bytes) {
		for (size_t i = 0; i < count; i++)
			values[i]->offsets[0] = offset;
		if (follow(step, &layout) == 0)
			return 0;
	}
	return -EINVAL;
}

int analysis_step_despite_table(struct step *step)
{
	const struct arch *arch = step->arch;
	struct subject subject = { 0 };
	const struct image *image = space_find_image(step->space, step->address, &subject.linked);
	if (!image || image->arch != arch || !(subject.analysis = module_analysis(step->module)))
		return -EINVAL;
	uint64_t next = (subject.linked + 1) | (step->registers.pc & arch->thumb_bit);
	subject.position = step->interrupted ? analysis_position(subject.analysis, subject.linked)
					     : (struct position){ next, true };

	const struct answer *answer = ask(step, &subject, FROM_EPILOGUE);
	enum outcome by_epilogue = answer->outcome;
	int err = by_epilogue == LAYOUT_FOUND ? follow(step, &answer->layout) : -EINVAL;
	if (err == -EINVAL && by_epilogue == LAYOUT_FOUND && step->rule->kind == RULE_COMPLEX)
		err = follow_nearer_slot(step, answer->layout);
	if (err != -EINVAL)
		return err;
	answer = ask(step, &subject,
		     step_knows(step, arch->fp) ? FROM_PROLOGUE : FROM_PROLOGUE_WITHOUT_FP);
	enum outcome by_prologue = answer->outcome;
	err = by_prologue == LAYOUT_FOUND ? follow(step, &answer->layout) : -EINVAL;
	return err && starts_stack(step, &subject, by_epilogue, by_prologue) ? STEP_AT_ROOT : err;
}

int analysis_step(struct step *step)
{
	/* ARM's table describes a function's body, and so is exact at a call. */
	bool has_better_method = step->rule->kind == RULE_EXIDX && !step->interrupted;
	return has_better_method || step->rule->signal_frame ? -EINVAL
							     : analysis_step_despite_table(step);
}
