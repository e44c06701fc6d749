#include "unwind/arm.h"

#include <errno.h>

#include "unwind/callers.h"

#define CANNOT_UNWIND 1
#define IS_COMPACT 0x80000000
#define MOST_WORDS 8
#define FINISH 0xb0
#define LONGEST_PROLOGUE_BYTES 64

enum {
	SP = 13,
	LR,
	PC
};

/* The linker merges like entries, so `start` may be that of an earlier function. */
struct program {
	uint32_t start;
	uint32_t words[MOST_WORDS + 1];
	size_t at, end; /* in bytes, each word's highest first */
};

static uint32_t relative_address(uint64_t place, uint32_t word)
{
	return (uint32_t)place + (uint32_t)((int32_t)(word << 1) >> 1);
}

/* Instructions that do not fit the index lie in .ARM.extab, perhaps after a personality routine. */
static bool read_table(const struct image *image, uint32_t address, struct program *program)
{
	if (!image_read(image, address, program->words, sizeof(program->words)))
		return false;
	bool is_compact = program->words[0] & IS_COMPACT;
	bool is_short = program->words[0] >> 24 == IS_COMPACT >> 24;
	size_t more = is_short     ? 0
		      : is_compact ? program->words[0] >> 16 & 0xff
				   : 1 + (program->words[1] >> 24);
	program->at = is_short ? 1 : is_compact ? 2 : 5;
	program->end = 4 * (1 + more);
	return more <= MOST_WORDS;
}

static bool find_program(const struct image *image, uint64_t address, struct program *program)
{
	const Elf_Data *index = image->arm_index;
	uint32_t entry[2];
	size_t low = 0;
	for (size_t high = index && index->d_buf ? index->d_size / sizeof(entry) : 0; low < high;) {
		size_t middle = (low + high) / 2;
		memcpy(entry, (const char *)index->d_buf + middle * sizeof(entry), sizeof(entry));
		if ((relative_address(image->arm_index_address + middle * sizeof(entry), entry[0]) &
		     ~1U) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return false;
	uint64_t place = image->arm_index_address + (low - 1) * sizeof(entry);
	memcpy(entry, (const char *)index->d_buf + (low - 1) * sizeof(entry), sizeof(entry));
	*program = (struct program){ relative_address(place, entry[0]) & ~1U, { entry[1] }, 1, 4 };
	return entry[1] != CANNOT_UNWIND &&
	       (entry[1] & IS_COMPACT ||
		read_table(image, relative_address(place + 4, entry[1]), program));
}

bool exidx_covers(const struct image *image, uint64_t address)
{
	return find_program(image, address, &(struct program){ 0 });
}

static uint32_t take_byte(struct program *program)
{
	size_t at = program->at++;
	return at < program->end ? program->words[at / 4] >> (24 - at % 4 * 8) & 0xff : FINISH;
}

static int pop(const struct step *step, uint32_t mask, struct registers *registers)
{
	uint64_t at = registers->values[SP];
	for (int reg = 0; reg <= PC; reg++)
		if (mask & BIT(reg)) {
			if (!memory_read_word(step->arch, step->memory, at,
					      &registers->values[reg]))
				return -ENODATA;
			at += step->arch->word_bytes;
		}
	registers->known |= mask;
	registers->values[SP] = mask & BIT(SP) ? registers->values[SP] : at;
	return mask ? 0 : -EINVAL;
}

/* How far an instruction moves SP past what is of no use here; 0 if it is no such instruction. */
static int32_t skipped_bytes(struct program *program, uint32_t code)
{
	if (code < 0x80)
		return (int32_t)((code & 0x3f) * 4 + 4) * (code & 0x40 ? -1 : 1);
	if (code == 0xb2) {
		uint32_t words = 0;
		for (uint32_t shift = 0, byte = 0x80; byte & 0x80 && shift < 28; shift += 7)
			words |= ((byte = take_byte(program)) & 0x7f) << shift;
		return (int32_t)(0x204 + 4 * words);
	}
	/* The rest pop floating-point registers, the older forms with a word of padding. */
	if (code == 0xb3 || code == 0xc8 || code == 0xc9)
		return (int32_t)((take_byte(program) & 0xf) * 8 + 8) + (code == 0xb3 ? 4 : 0);
	if (code >> 3 == 0xb8 >> 3 || code >> 3 == 0xd0 >> 3)
		return (int32_t)((code & 7) * 8 + 8) + (code < 0xd0 ? 4 : 0);
	return 0;
}

static int run(const struct step *step, struct program *program, struct registers *registers)
{
	int err = 0;
	registers->known &= ~BIT(PC);
	for (uint32_t code; !err && (code = take_byte(program)) != FINISH;) {
		if (code >> 4 == 0x8) {
			err = pop(step, ((code & 0xf) << 8 | take_byte(program)) << 4, registers);
		} else if (code >> 4 == 0x9) {
			registers->values[SP] = registers->values[code & 0xf];
			err = registers->known & BIT(code & 0xf) ? 0 : -EINVAL;
		} else if (code >> 4 == 0xa) {
			err = pop(step, ((2U << (code & 7)) - 1) << 4 | (code & 8 ? 1U << LR : 0),
				  registers);
		} else if (code == 0xb1) {
			err = pop(step, take_byte(program) & 0xf, registers);
		} else {
			int32_t bytes = skipped_bytes(program, code);
			registers->values[SP] += (uint64_t)(int64_t)bytes;
			err = bytes ? 0 : -EINVAL;
		}
	}
	int from = registers->known & BIT(PC) ? PC : LR;
	registers->pc = registers->values[from];
	return err || registers->known & BIT(from) ? err : -EINVAL;
}

enum lead {
	LEADS_ELSEWHERE,
	MAY_LEAD_HERE, /* by a stub or a pointer */
	LEADS_HERE,
};

/* Where the call before a word went. */
static enum lead lead_of(const struct step *step, uint64_t word, uint64_t start)
{
	struct candidate caller = callers_judge(step, word, false);
	uint64_t linked;
	const struct image *image = callers_image_at(step->space, caller.target, &linked);
	if (!caller.follows_call || callers_is_inside(step, caller.word))
		return LEADS_ELSEWHERE;
	if (!image || image_is_stub(image, linked))
		return MAY_LEAD_HERE;
	return caller.target >= start && caller.target <= step->address ? LEADS_HERE
									: LEADS_ELSEWHERE;
}

/* After a call, LR holds whatever the callee left there. */
static bool is_before_any_call(const struct step *step, uint64_t start)
{
	if (step->address - start > LONGEST_PROLOGUE_BYTES)
		return false;
	/* The odd addresses are Thumb's. */
	for (uint64_t word = start + 2; word <= step->address + 1; word++)
		if (callers_judge(step, word, false).follows_call)
			return false;
	return true;
}

int exidx_step(const struct step *step, struct registers *registers, bool *signal_frame)
{
	struct program program;
	struct registers caller = *registers;
	uint64_t linked;
	const struct image *image = callers_image_at(step->space, step->address, &linked);
	if (!image || !(registers->known & BIT(SP)) || !find_program(image, linked, &program))
		return -EINVAL;
	int err = run(step, &program, &caller);
	/* Only the return from a signal restores every register. */
	*signal_frame =
		!err && !step->interrupted && (caller.known & (BIT(PC + 1) - 1)) == BIT(PC + 1) - 1;
	if (step->interrupted &&
	    (err || caller.pc != registers->values[LR] || !(registers->known & BIT(LR)))) {
		const struct symbol *own = callers_own_symbol(step, &linked);
		uint64_t start = step->address - linked + (own ? own->start : program.start);
		/* The table describes the body, and the frame may be half made or half gone. Only
		 * at the very start is SP then known. */
		bool table_fits = !err && step->address != start && lead_of(step, caller.pc, start);
		enum lead by_link = own && registers->known & BIT(LR)
					    ? lead_of(step, registers->values[LR], start)
					    : LEADS_ELSEWHERE;
		if (by_link == LEADS_HERE ||
		    (by_link && !table_fits && is_before_any_call(step, start))) {
			registers->pc = registers->values[LR];
			registers->known &= step->address == start ? ~BIT(LR) : 0;
			return 0;
		}
		err = err || table_fits ? err : -EINVAL;
	}
	if (err ||
	    (!*signal_frame && caller.values[SP] < registers->values[SP] + !step->interrupted))
		return err ? err : -EINVAL;
	*registers = caller;
	registers->known &= *signal_frame ? BIT(PC) - 1 : (BIT(12) - BIT(4)) | BIT(SP);
	return 0;
}
