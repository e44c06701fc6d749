#include "unwind/arm64.h"

#include <errno.h>

#include "unwind/callers.h"

#define WORD_BYTES sizeof(uint64_t)
#define RECORD_BYTES (2 * WORD_BYTES)
#define FARTHEST_RECORD_BYTES (4 * KIB)
#define LARGEST_FRAME_BYTES MIB
/* In a signal's frame: after the siginfo, the start of the ucontext, and the fault's address. */
#define CONTEXT_REGISTERS_AT (128 + 176 + 8)

struct record {
	uint64_t place, fp;
	struct candidate caller;
};

static bool read_record(const struct step *step, uint64_t place, struct record *record)
{
	uint64_t word;
	*record = (struct record){ .place = place };
	if (!memory_read(step->memory, place, &record->fp) ||
	    !memory_read(step->memory, place + WORD_BYTES, &word))
		return false;
	record->caller = callers_judge(step, word, false);
	return true;
}

static void follow(const struct arch *arch, const struct record *record,
		   struct registers *registers)
{
	registers->pc = record->caller.word;
	registers->values[arch->fp] = record->fp;
	registers->values[arch->sp] = record->place + RECORD_BYTES;
	registers->known = BIT(arch->fp);
}

/* Once it has made a call, the link register leads back into the function itself. */
static bool links_to_caller(const struct step *step, const struct candidate *link)
{
	if (link->likelihood != POSSIBLE)
		return link->likelihood == CALLS_HERE;
	if (callers_own_symbol(step, &(uint64_t){ 0 }))
		return !callers_is_inside(step, link->word);
	return link->tabled ||
	       space_find(step->space, link->word) != space_find(step->space, step->address);
}

int records_step(const struct step *step, struct registers *registers)
{
	const struct arch *arch = step->arch;
	uint64_t sp = registers->values[arch->sp];
	uint64_t fp = registers->values[arch->fp];
	struct record record = { 0 };
	bool has_fp = registers->known & BIT(arch->fp) && fp - sp < LARGEST_FRAME_BYTES &&
		      fp % WORD_BYTES == 0;
	if (has_fp && !read_record(step, fp, &record))
		return -ENODATA;
	struct candidate link = registers->known & BIT(arch->link)
					? callers_judge(step, registers->values[arch->link], false)
					: (struct candidate){ 0 };
	if (links_to_caller(step, &link) && link.word != record.caller.word) {
		registers->pc = link.word;
		registers->known &= BIT(arch->fp);
		return 0;
	}
	if (record.caller.likelihood == IMPOSSIBLE)
		return -EINVAL;
	follow(arch, &record, registers);
	return 0;
}

int records_step_signal(const struct step *step, struct registers *registers)
{
	const struct arch *arch = step->arch;
	uint64_t at = registers->values[arch->sp] + CONTEXT_REGISTERS_AT;
	if (!(registers->known & BIT(arch->sp)))
		return -EINVAL;
	for (int reg = 0; reg <= arch->count; reg++, at += WORD_BYTES)
		if (!memory_read(step->memory, at,
				 reg < arch->count ? &registers->values[reg] : &registers->pc))
			return -ENODATA;
	registers->known = BIT(arch->count) - 1;
	return 0;
}

/* The first from here on whose address follows a call, and whose pointer leads to another such. */
static bool find_record(const struct step *step, uint64_t from, struct record *record)
{
	struct record next;
	for (uint64_t place = from;
	     place < from + FARTHEST_RECORD_BYTES && read_record(step, place, record);
	     place += WORD_BYTES)
		if (record->caller.follows_call &&
		    (!record->fp ||
		     (record->fp - place - RECORD_BYTES < LARGEST_FRAME_BYTES &&
		      (!read_record(step, record->fp, &next) || next.caller.follows_call))))
			return true;
	return false;
}

void records_find_frame(const struct step *step, struct registers *registers)
{
	struct record record;
	if (find_record(step, registers->values[step->arch->sp], &record) &&
	    record.caller.likelihood != IMPOSSIBLE) {
		registers->values[step->arch->fp] = record.place;
		registers->known |= BIT(step->arch->fp);
	}
}

int records_skip_caller(const struct step *step, const struct rule *rule,
			struct registers *registers, uint64_t *caller)
{
	struct record record;
	if (rule->cfa_register != step->arch->sp ||
	    !find_record(step, registers->values[step->arch->sp] + (uint64_t)rule->cfa_offset,
			 &record))
		return step->memory->size_bytes ? -EINVAL : -ENODATA;
	*caller = record.caller.target;
	follow(step->arch, &record, registers);
	return 0;
}
