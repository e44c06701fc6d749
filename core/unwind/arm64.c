/* Follows arm64's frame records. */
#include "unwind/arch_steps.h"

#include "unwind/callers.h"

#define WORD_BYTES sizeof(uint64_t)
#define RECORD_BYTES (2 * WORD_BYTES)
#define FARTHEST_RECORD_BYTES (4 * KIB)
#define LARGEST_FRAME_BYTES MIB

struct record {
	uint64_t place, fp;
	struct candidate caller;
};

static bool read_record(const struct step *step, uint64_t place, struct record *record)
{
	uint64_t word;
	*record = (struct record){ .place = place };
	if (!step_read(step, place, &record->fp) || !step_read(step, place + WORD_BYTES, &word))
		return false;
	record->caller = callers_judge(step, word, false);
	return true;
}

static int follow(struct step *step, const struct record *record)
{
	step->registers.pc = record->caller.word;
	step->registers.values[step->arch->fp] = record->fp;
	step->registers.values[step->arch->sp] = record->place + RECORD_BYTES;
	step->registers.known = BIT(step->arch->fp);
	return 0;
}

/*
 * Whether the link register holds the return address. Once the function has made a call of its own,
 * the register points back into the function instead.
 */
static bool links_to_caller(const struct step *step, const struct candidate *link)
{
	if (link->likelihood != POSSIBLE)
		return link->likelihood == CALLS_HERE;
	if (callers_own_symbol(step, &(uint64_t){ 0 }))
		return !callers_is_inside(step, link->word);
	return link->has_unwind_entry ||
	       space_find(step->space, link->word) != space_find(step->space, step->address);
}

static int step_by_record(struct step *step)
{
	struct registers *registers = &step->registers;
	const struct arch *arch = step->arch;
	uint64_t sp = registers->values[arch->sp];
	uint64_t fp = registers->values[arch->fp];
	struct record record = { 0 };
	bool has_fp =
		step_knows(step, arch->fp) && fp - sp < LARGEST_FRAME_BYTES && fp % WORD_BYTES == 0;
	if (has_fp && !read_record(step, fp, &record))
		return -ENODATA;
	struct candidate link = { 0 };
	if (step_knows(step, arch->link))
		link = callers_judge(step, registers->values[arch->link], false);
	if (links_to_caller(step, &link) && link.word != record.caller.word) {
		registers->pc = link.word;
		registers->known &= BIT(arch->fp);
		return 0;
	}
	return record.caller.likelihood == IMPOSSIBLE ? -EINVAL : follow(step, &record);
}

/*
 * Searches up the stack for the first two words that look like a frame record: the return address
 * follows a call, and the frame pointer is 0 or leads to another such record.
 */
static bool find_record(const struct step *step, uint64_t from, struct record *record)
{
	struct record next;
	uint64_t end = from + FARTHEST_RECORD_BYTES;
	for (uint64_t at = from; at < end && read_record(step, at, record); at += WORD_BYTES)
		if (record->caller.follows_call &&
		    (!record->fp ||
		     (record->fp - at - RECORD_BYTES < LARGEST_FRAME_BYTES &&
		      (!read_record(step, record->fp, &next) || next.caller.follows_call))))
			return true;
	return false;
}

/* /proc gives only the stack pointer and the PC. The next two make up for the missing registers. */
static int step_without_frame_pointer(struct step *step)
{
	struct record record;
	if (!find_record(step, step->registers.values[step->arch->sp], &record) ||
	    record.caller.likelihood == IMPOSSIBLE)
		return -EINVAL;
	step->registers.values[step->arch->fp] = record.place;
	step->registers.known |= BIT(step->arch->fp);
	return table_step(step);
}

/*
 * Without the link register, a leaf function's return address is lost. The next frame record is
 * that of the leaf's caller, and the call instruction that it points to tells which function that
 * is.
 */
static int step_without_link(struct step *step)
{
	struct record record;
	uint64_t cfa = step->registers.values[step->arch->sp] + (uint64_t)step->rule->cfa_offset;
	if (step->rule->cfa_register != step->arch->sp || !find_record(step, cfa, &record))
		return step->memory.size_bytes ? -EINVAL : -ENODATA;
	step->skipped_caller = true;
	step->skipped_address = record.caller.target;
	return follow(step, &record);
}

int arm64_step(struct step *step)
{
	const struct arch *arch = step->arch;
	const struct rule *rule = step->rule;
	if (arch != &arch_arm64)
		return -EINVAL;
	/* libunwind fails on signed addresses, and does not know the size of SVE's registers. */
	if (rule->kind == RULE_NO_TABLE || rule->kind == RULE_COMPLEX)
		return step_by_record(step);
	if (rule->kind != RULE_SIMPLE || !step->interrupted)
		return -EINVAL;
	if (rule->return_is_linked && !step_knows(step, arch->link))
		return step_without_link(step);
	return rule->cfa_register == arch->fp && !step_knows(step, arch->fp)
		       ? step_without_frame_pointer(step)
		       : -EINVAL;
}
