/*
 * One walk over the stacks finds the code that belongs to the function. Its name may stand for
 * several pieces of code, since modules can share a name and an inlined function has a copy in each
 * caller. A second walk counts the samples of their instructions.
 */
#include "views/assembly/assembly.h"

#include "base/text.h"
#include "query/stacks/naming_notes.h"
#include "views/assembly/arrows.h"
#include "views/assembly/loops.h"
#include "views/cpu/source_text.h"

#define ROW struct assembly_row
#define MOST_PIECES 8

static const struct column columns[] = {
	COLUMN(address, TEXT),
	COLUMN(text, TEXT, COLUMN_WIDE),
	COLUMN(samples, INTEGER, COLUMN_SPARSE),
	COLUMN(self_pct, PERCENT, COLUMN_SPARSE),
	COLUMN(file, TEXT, COLUMN_WIDE | COLUMN_SPARSE),
	COLUMN(line, INTEGER, COLUMN_WIDE | COLUMN_SPARSE | COLUMN_REFERENCE),
	COLUMN(total_pct, PERCENT, COLUMN_SPARSE),
	COLUMN(loop_pct, PERCENT, COLUMN_SPARSE),
	COLUMN(loop_depth, INTEGER, COLUMN_FOR_SCRIPTS),
	COLUMN(jumps, TEXT),
	COLUMN(inlined, TEXT, COLUMN_WIDE | COLUMN_SPARSE),
	COLUMN(source, TEXT, COLUMN_WIDE | COLUMN_SPARSE),
	COLUMN(target, TEXT, COLUMN_FOR_SCRIPTS),
	COLUMN(callee, TEXT, COLUMN_FOR_SCRIPTS),
	COLUMN(symbol, TEXT, COLUMN_FOR_SCRIPTS),
	COLUMN(dso, TEXT, COLUMN_FOR_SCRIPTS),
	COLUMN(file_path, TEXT, COLUMN_FOR_SCRIPTS),
};

/* With recursion an instruction can be on a stack twice, and still counts once. */
struct total {
	double weight;
	const struct weighed_stack *counted_in;
};

struct instruction_samples {
	int64_t samples;
	double self;
	struct total total, loop;
	const char *callee; /* the function that it led to in the most samples */
	double callee_weight;
};

/* One real function. The arrays have an item for each instruction. */
struct piece {
	const struct listing *listing;
	uint64_t module_hash;
	struct function function;
	double weight; /* of the chosen function in it */
	struct instruction_samples *counts;
	struct loop_place *loops;
};

struct annotation {
	struct stack_reader reader;
	struct table *table;
	uint64_t function_id;
	GROUPS(struct piece) pieces;
	GROUPS(double) callee_weights;
	struct source_texts texts;
	struct arena memory;
	double whole;
	bool ran;
};

static void note_no_file(struct annotation *annotation, struct named_frame frame)
{
	const char *name = annotation->reader.query->function;
	if (frame.traits.kind == FRAME_KERNEL)
		table_note(annotation->table,
			   "%s is in the kernel, whose instructions lanetop does not record.",
			   name);
	else
		table_note(annotation->table,
			   "%s has no instructions to show, because the run names no program file "
			   "for it, as with interpreted or generated code; try the source view.",
			   name);
}

static bool add_piece(struct annotation *annotation, struct named_frame real, double weight)
{
	struct stack_reader *reader = &annotation->reader;
	struct code_ref code = stack_frame_code(reader, real);
	const struct listing *listing =
		sources_find_listing(reader->query->sources, &code, reader->query->misses);
	if (!code_is_in_file(&code))
		note_no_file(annotation, real);
	else if (listing && listing->problem)
		table_note(annotation->table, "%s", listing->problem);
	if (!listing || listing->problem)
		return true;
	struct piece *piece = GROUP_FOR(&annotation->pieces, (uintptr_t)listing,
					(struct piece){ listing, code.module_hash,
							.function = *function_of(reader, real) });
	if (piece)
		piece->weight += weight;
	return piece != NULL;
}

static bool find_pieces(void *user, const struct weighed_stack *weighed)
{
	struct annotation *annotation = user;
	const struct stack_reader *reader = &annotation->reader;
	bool is_chosen = false;
	annotation->whole += weighed->weight;
	VEC_EACH(frame, &reader->stack) {
		is_chosen |= function_of(reader, *frame)->symbol_id == annotation->function_id;
		annotation->ran |= is_chosen;
		if (is_chosen && frame->is_last && !add_piece(annotation, *frame, weighed->weight))
			return false;
		is_chosen &= frame->traits.is_inlined;
	}
	return true;
}

static void add_once(struct total *total, const struct weighed_stack *weighed)
{
	total->weight += total->counted_in == weighed ? 0 : weighed->weight;
	total->counted_in = weighed;
}

static bool count_callee(struct annotation *annotation, struct instruction_samples *count,
			 struct named_frame called, double weight)
{
	const struct function *callee = function_of(&annotation->reader, called);
	if (function_is_placeholder(callee) || called.traits.kind == FRAME_KERNEL)
		return true;
	double *sum = GROUP_FOR(&annotation->callee_weights,
				hash_number(callee->symbol_id, (uintptr_t)count), 0);
	if (sum && (*sum += weight) > count->callee_weight) {
		count->callee = callee->symbol;
		count->callee_weight = *sum;
	}
	return sum != NULL;
}

/* `called` is the real frame before this one, or NULL if this one is the leaf. */
static bool count_frame(struct annotation *annotation, const struct weighed_stack *weighed,
			struct named_frame frame, const struct named_frame *called)
{
	struct code_ref code = stack_frame_code(&annotation->reader, frame);
	VEC_EACH(piece, &annotation->pieces) {
		const struct listing *listing = piece->listing;
		const struct listed_instruction *found =
			piece->module_hash == code.module_hash
				? listing_find(listing, code.offset + listing->bias)
				: NULL;
		if (!found)
			continue;
		size_t index = (size_t)(found - listing->instructions.items);
		struct instruction_samples *count = &piece->counts[index];
		add_once(&count->total, weighed);
		for (size_t loop = piece->loops[index].loop; loop;
		     loop = piece->loops[loop - 1].outer)
			add_once(&piece->counts[loop - 1].loop, weighed);
		count->samples += called ? 0 : weighed->samples;
		count->self += called ? 0 : weighed->weight;
		return !called || found->flow != FLOW_CALL ||
		       count_callee(annotation, count, *called, weighed->weight);
	}
	return true;
}

static bool count_stack(void *user, const struct weighed_stack *weighed)
{
	struct annotation *annotation = user;
	const struct named_frame *called = NULL;
	VEC_EACH(frame, &annotation->reader.stack) {
		if (frame->is_last && !count_frame(annotation, weighed, *frame, called))
			return false;
		called = frame->traits.is_inlined ? called : frame;
	}
	return true;
}

static void add_lines(struct annotation *annotation, const struct source_sites *sites, ROW *row)
{
	const ROW *before = table_row(annotation->table, annotation->table->row_count - 1);
	const struct source_site *site = sites && sites->count ? sites->items : NULL;
	if (!site || !site->file)
		return;
	row->file_path = site->file;
	row->file = text_base_name(site->file);
	row->line = site->line;
	if (!before || before->line != row->line || strcmp(before->file_path, site->file) != 0)
		row->source = source_texts_line(&annotation->texts, site->file, site->line);
	row->source = row->source ? row->source + strspn(row->source, " ") : NULL;
	for (size_t i = 0; i + 1 < sites->count; i++)
		row->inlined =
			arena_printf(&annotation->memory, "%s%s%s", text_or_empty(row->inlined),
				     i ? " < " : "", sites->items[i].name);
}

/* Only the samples tell where an indirect call leads, and what lies behind a stub of the PLT. */
static void add_destination(struct arena *memory, const struct listed_instruction *instruction,
			    const char *sampled, ROW *row)
{
	const char *named = instruction->callee;
	const char *stub = named ? strstr(named, "@plt") : NULL;
	if (sampled && (!named || stub || !instruction->target))
		row->callee = sampled;
	else
		row->callee =
			stub ? arena_printf(memory, "%.*s", (int)(stub - named), named) : named;
	if (sampled && !named)
		row->text = arena_printf(memory, "%s <sampled: %s>", row->text, sampled);
	if (instruction->target && !named)
		row->target = arena_printf(memory, "%" PRIx64, instruction->target);
}

static void add_rows(struct annotation *annotation, const struct piece *piece)
{
	struct arena *memory = &annotation->memory;
	size_t count = piece->listing->instructions.count;
	struct margin *margins = arena_new(memory, count * sizeof(*margins));
	double scale = annotation->whole > 0 ? 100 / annotation->whole : 0;
	annotation->table->failed |= !margins || !arrows_draw(piece->listing, margins);
	for (size_t i = 0; margins && i < count; i++) {
		const struct listed_instruction *instruction =
			&piece->listing->instructions.items[i];
		const struct instruction_samples *counted = &piece->counts[i];
		ROW row = { arena_printf(memory, "%" PRIx64, instruction->address),
			    instruction->text,
			    counted->samples,
			    scale * counted->self,
			    scale * counted->total.weight,
			    piece->loops[i].loop == i + 1 ? scale * counted->loop.weight : NAN,
			    .jumps = margins[i].text,
			    .line = UNKNOWN,
			    .symbol = piece->function.symbol,
			    .dso = text_base_name(piece->function.dso_path) };
		for (size_t loop = piece->loops[i].loop; loop; loop = piece->loops[loop - 1].outer)
			row.loop_depth++;
		add_lines(annotation, instruction->sites, &row);
		add_destination(memory, instruction, counted->callee, &row);
		table_add_row(annotation->table, &row);
	}
}

static int by_weight(const void *left, const void *right)
{
	const struct piece *a = left;
	const struct piece *b = right;
	int order = ORDER(b->weight, a->weight);
	return order ? order
		     : ORDER(a->listing->instructions.items->address,
			     b->listing->instructions.items->address);
}

static void note_pieces(struct annotation *annotation, size_t omitted)
{
	const char *name = annotation->reader.query->function;
	if (annotation->pieces.count == 1 &&
	    annotation->pieces.items->function.symbol_id == annotation->function_id)
		return;
	SCOPED(buffer_free) struct buffer list = { 0 };
	VEC_EACH(piece, &annotation->pieces)
		buffer_printf(&list, "%s%s (at %" PRIx64 " in %s)", list.size ? ", then " : "",
			      piece->function.symbol, piece->listing->instructions.items->address,
			      text_base_name(piece->function.dso_path));
	if (omitted)
		buffer_printf(&list, "; %zu more with fewer samples are left out", omitted);
	if (list.size)
		table_note(annotation->table,
			   "%s is inlined, or has several copies, so this shows all of %s.", name,
			   list.data);
}

static bool annotate(struct annotation *annotation)
{
	struct stack_reader *reader = &annotation->reader;
	if (!stack_reader_walk(reader, WALK_UNSAMPLED | WALK_ANY_FRAME, find_pieces, annotation))
		return false;
	VEC_SORT(&annotation->pieces, by_weight);
	size_t omitted = MAX(annotation->pieces.count, MOST_PIECES) - MOST_PIECES;
	annotation->pieces.count -= omitted;
	note_pieces(annotation, omitted);
	VEC_EACH(piece, &annotation->pieces) {
		size_t count = piece->listing->instructions.count;
		piece->counts = arena_new(&annotation->memory, count * sizeof(*piece->counts));
		piece->loops = arena_new(&annotation->memory, count * sizeof(*piece->loops));
		if (annotation->memory.failed || !loops_find(piece->listing, piece->loops))
			return false;
	}
	if (!stack_reader_walk(reader, WALK_UNSAMPLED | WALK_ANY_FRAME, count_stack, annotation))
		return false;
	VEC_EACH(piece, &annotation->pieces)
		add_rows(annotation, piece);
	return !annotation->memory.failed;
}

static void run(const struct store *store, const struct query *query, struct table *table)
{
	struct annotation annotation = { { store, query, .effort = EFFORT_FULL },
					 table,
					 name_id(text_or_empty(query->function)),
					 .texts = { query, .table = table } };
	TABLE_ADD_COLUMNS(table, columns);
	if (!query->function) {
		table_note(table, "Name the function with --function.");
		return;
	}
	table->failed |= !annotate(&annotation);
	if (!annotation.ran && *query->function && annotation.reader.profile.samples)
		table_note(
			table,
			"No sample here has a function called %s; the hotspots view has the names.",
			query->function);
	stack_reader_add_notes(&annotation.reader, table);
	stack_reader_free(&annotation.reader);
	GROUPS_FREE(&annotation.pieces);
	GROUPS_FREE(&annotation.callee_weights);
	source_texts_free(&annotation.texts);
	arena_free(&annotation.memory);
}

const struct view view_assembly = {
	"assembly",
	"The instructions of the function that --function names, with each one's share",
	FILTER_SAMPLES & ~FILTER_PERCENT,
	LANETOP_ROLE_SAMPLE,
	.run = run,
	.is_listing = true
};
