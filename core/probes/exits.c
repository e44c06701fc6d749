/* Decodes a function from its start to its end, and then each function to which it jumps. */
#include "probes/exits.h"

#include "binary/analysis/code.h"
#include "binary/exports.h"
#include "symbols/relocations.h"

#define MOST_RANGES 24

struct search {
	struct probe_files *files;
	site_list *sites;
	bool follows;
	struct code_range ranges[MOST_RANGES]; /* The first one is the function itself. */
	size_t count;
};

/* Returns false if there is no room for the range. */
static bool add_range(struct search *search, struct code_range range)
{
	for (size_t i = 0; i < search->count; i++)
		if (search->ranges[i].file == range.file && search->ranges[i].start == range.start)
			return true;
	if (search->count == MOST_RANGES)
		return false;
	search->ranges[search->count++] = range;
	return true;
}

/* The loader may choose any of the files that export a name, so this adds them all. */
static bool follow_stub(struct search *search, const char *name)
{
	size_t found = 0;
	bool ok = name != NULL;
	VEC_EACH(file, &search->files->list) {
		SCOPED(symbols_free) struct symbols exported = { 0 };
		if (ok)
			exports_load(file->functions.image, name, false, &exported);
		VEC_EACH(export, &exported.list) {
			const struct symbol *symbol = symbols_find(
				probe_file_symbols(search->files, file), export->start);
			ok = ok && symbol && !symbol->is_resolver && !symbol_end_is_guess(symbol) &&
			     add_range(search,
				       (struct code_range){ file, symbol->start, symbol->end });
			found++;
		}
	}
	return ok && found;
}

/* Returns false if the code at the address will have no probes. */
static bool follow(struct search *search, struct probe_file *file, uint64_t address)
{
	const struct image *image = file->functions.image;
	const struct symbols *symbols = probe_file_symbols(search->files, file);
	if (image_is_stub(image, address))
		return follow_stub(search, relocations_name_stub(image, symbols, address));
	struct fde fde = eh_frame_find(&image->eh_frame, address);
	const struct symbol *symbol = symbols_find(symbols, address);
	if (fde.entry)
		return add_range(search, (struct code_range){ file, fde.start, fde.end });
	return symbol && !symbol_end_is_guess(symbol) &&
	       add_range(search, (struct code_range){ file, symbol->start, symbol->end });
}

/* Returns the LANETOP_SITE_ bits of a direct jump, which are usually none. */
static unsigned take_jump(struct search *search, struct code_range range,
			  const struct instruction *jump)
{
	const struct code_range *function = search->ranges;
	if (range.file == function->file && jump->target == function->start)
		sites_add(search->sites, range.file->functions.image, jump->target, 0,
			  LANETOP_SITE_LOOP);
	if (jump->target >= range.start && jump->target < range.end)
		return 0;
	/* A probe on a conditional jump would also fire when the jump is not taken. */
	bool is_followed = (search->follows || jump->is_conditional) &&
			   follow(search, range.file, jump->target);
	return is_followed || jump->is_conditional ? 0 : LANETOP_SITE_JUMP;
}

/* Keeps the set of registers that hold a sum of two registers. A `switch` jumps to such a sum. */
static uint64_t update_sums(uint64_t sums, const struct instruction *instruction)
{
	for (size_t i = 0; i < instruction->effect_count; i++) {
		const struct effect *effect = &instruction->effects[i];
		bool is_sum = instruction->adds_registers ||
			      (effect->kind == EFFECT_SET && sums & BIT(effect->base));
		if (effect->kind != EFFECT_STORE)
			sums = is_sum ? sums | BIT(effect->reg) : sums & ~BIT(effect->reg);
	}
	return sums;
}

/*
 * The bytes are taken for code only if each one is decoded, and no jump leads into an instruction.
 */
static bool is_all_code(struct code *code, struct code_range range)
{
	SCOPED(map_free) struct map starts = { 0 };
	SCOPED_VEC VEC(uint64_t) targets = { 0 };
	uint64_t at = range.start;
	for (bool is_code = true; is_code && at < range.end;) {
		const struct instruction *instruction = code_decode(code, at);
		is_code =
			(instruction->flow != FLOW_STOP || instruction->size_bytes > 1 ||
			 instruction->is_padding) &&
			map_insert(&starts, at) &&
			(instruction->flow != FLOW_JUMP || VEC_PUSH(&targets, instruction->target));
		at = is_code ? instruction_next(instruction) : 0;
	}
	/* glibc jumps over the one byte of a `lock` prefix while a program has only one thread. */
	VEC_EACH(target, &targets)
		if (*target > range.start && *target < range.end && !map_find(&starts, *target) &&
		    !map_find(&starts, *target - 1))
			return false;
	return at == range.end;
}

static bool add_exits_of(struct search *search, struct code_range range)
{
	const struct image *image = range.file->functions.image;
	struct code *code = code_open(image);
	bool ok = code && is_all_code(code, range);
	uint64_t sums = 0;
	for (uint64_t at = range.start; ok && at < range.end;) {
		const struct instruction *instruction = code_decode(code, at);
		enum flow flow = instruction->flow;
		sums = update_sums(sums, instruction);
		bool leaves = flow == FLOW_TAIL_CALL ||
			      (flow == FLOW_COMPUTED && !(sums & BIT(REGISTER_PC)));
		unsigned bits = flow == FLOW_RETURN ? LANETOP_SITE_RETURN
				: flow == FLOW_JUMP ? take_jump(search, range, instruction)
				: leaves            ? LANETOP_SITE_JUMP
						    : 0;
		ok = !bits || sites_add(search->sites, image, at, 0, bits);
		at = instruction_next(instruction);
	}
	code_close(code);
	return ok;
}

bool exits_add(struct probe_files *files, struct code_range function, bool follows,
	       site_list *sites)
{
	struct search search = { files, sites, follows, { function }, .count = 1 };
	bool ok = sites_add(sites, function.file->functions.image, function.start, 0,
			    LANETOP_SITE_ENTRY);
	for (size_t i = 0; ok && i < MOST_RANGES && search.ranges[i].file; i++)
		ok = add_exits_of(&search, search.ranges[i]);
	return ok;
}

void exits_add_catches(struct probe_files *files, site_list *sites)
{
	VEC_EACH(file, &files->list) {
		SCOPED(symbols_free) struct symbols found = { 0 };
		exports_load(file->functions.image, "__cxa_begin_catch", true, &found);
		VEC_EACH(symbol, &found.list)
			sites_add(sites, file->functions.image, symbol->start, 0,
				  LANETOP_SITE_CATCH);
	}
}
