#include "views/cpu/source.h"

#include "base/text.h"
#include "query/stacks/naming_notes.h"

#define ROW struct source_row
#define CONTEXT_LINES 3

static const struct column columns[] = {
	COLUMN(file, TEXT),
	COLUMN(line, INTEGER),
	COLUMN(samples, INTEGER),
	COLUMN(self_pct, PERCENT),
	COLUMN(total_pct, PERCENT),
	COLUMN(text, TEXT, COLUMN_WIDE),
	COLUMN(file_path, TEXT, COLUMN_FOR_SCRIPTS),
};

/* A line that is on some stack, in the function or in code that was inlined into it. */
struct hit {
	struct named_frame frame;
	int64_t samples;
	double self, total;
	const struct weighed_stack *self_counted_in, *total_counted_in;
	bool is_own; /* An inlined function's line is listed only if it lies near one of these. */
};

struct listing {
	struct stack_reader reader;
	uint64_t function_id;
	GROUPS(struct hit) hits;
	double whole;
	bool ran;
};

static uint64_t key_of(struct named_frame frame)
{
	return hash_text((uint64_t)frame.line, frame.file);
}

/* With recursion a line can be on a stack twice, and still counts once. */
static void count(struct hit *hit, const struct weighed_stack *weighed, bool is_self)
{
	if (is_self && hit->self_counted_in != weighed) {
		hit->samples += weighed->samples;
		hit->self += weighed->weight;
		hit->self_counted_in = weighed;
	}
	hit->total += hit->total_counted_in == weighed ? 0 : weighed->weight;
	hit->total_counted_in = weighed;
}

/* An inlined call is no call at run time, so its samples are also those of the calling line. */
static bool add_stack(void *user, const struct weighed_stack *weighed)
{
	struct listing *listing = user;
	const struct stack_reader *reader = &listing->reader;
	const struct named_frame *frames = reader->stack.items;
	size_t real_leaf = 0;
	while (real_leaf + 1 < reader->stack.count && frames[real_leaf].traits.is_inlined)
		real_leaf++;
	listing->whole += weighed->weight;
	bool is_inside = false;
	for (size_t i = reader->stack.count; i--;) {
		bool is_own = function_of(reader, frames[i])->symbol_id == listing->function_id;
		is_inside = is_own || (is_inside && frames[i].traits.is_inlined);
		listing->ran |= is_own;
		if (!is_inside || !frames[i].file)
			continue;
		struct hit *hit = GROUP_FOR(&listing->hits, key_of(frames[i]),
					    (struct hit){ .frame = frames[i] });
		if (!hit)
			return false;
		hit->is_own |= is_own;
		count(hit, weighed, i <= real_leaf);
	}
	return true;
}

static int by_place(const void *left, const void *right)
{
	const struct named_frame *a = &((const struct hit *)left)->frame;
	const struct named_frame *b = &((const struct hit *)right)->frame;
	return a->file != b->file ? strcmp(a->file, b->file) : ORDER(a->line, b->line);
}

static void add_line(const struct listing *listing, const struct hit *hit, const char *text,
		     struct table *table)
{
	SCOPED(buffer_free) struct buffer spaced = { 0 };
	for (; text && *text && *text != '\n' && *text != '\r'; text++)
		buffer_add(&spaced, *text == '\t' ? "    " : text,
			   *text == '\t' ? 4 - spaced.size % 4 : 1);
	TABLE_ADD(table, text_base_name(hit->frame.file), hit->frame.file, hit->frame.line,
		  hit->samples, 100 * hit->self / listing->whole, 100 * hit->total / listing->whole,
		  text ? buffer_text(&spaced) : NULL);
}

/* Adds the hits from `hit` up to `end`, which lie in one file, and the lines around them. */
static void add_file(const struct listing *listing, const struct hit *hit, const struct hit *end,
		     struct table *table)
{
	const struct query *query = listing->reader.query;
	struct hit context = { .frame.file = hit->frame.file };
	const char *text = sources_find_file(query->sources, hit->frame.file, query->misses);
	if (!text)
		table_note(table,
			   "The source file %s is not here; give --symdir a folder that has it.",
			   hit->frame.file);
	for (int last_hit = -CONTEXT_LINES; text && *text; text += *text == '\n') {
		int line = ++context.frame.line;
		bool is_before_hit =
			hit < end &&
			(hit->frame.line - line <= CONTEXT_LINES ||
			 (last_hit > 0 && hit->frame.line - last_hit <= 8 * CONTEXT_LINES));
		if (hit < end && hit->frame.line == line) {
			add_line(listing, hit++, text, table);
			last_hit = line;
		} else if (is_before_hit || line - last_hit <= CONTEXT_LINES) {
			size_t found = map_number(&listing->hits.index, key_of(context.frame));
			add_line(listing, found ? &listing->hits.items[found - 1] : &context, text,
				 table);
		}
		text = strchrnul(text, '\n');
	}
	for (; hit < end; hit++)
		add_line(listing, hit, NULL, table);
}

static void run(const struct store *store, const struct query *query, struct table *table)
{
	enum effort effort = query->function ? EFFORT_FULL : EFFORT_NONE;
	struct listing listing = { { store, query, .effort = effort },
				   .function_id = name_id(text_or_empty(query->function)) };
	table->failed |= !stack_reader_walk(&listing.reader, WALK_UNSAMPLED | WALK_ANY_FRAME,
					    add_stack, &listing);
	SCOPED_VEC VEC(struct hit) own = { 0 };
	VEC_EACH(hit, &listing.hits)
		table->failed |= hit->is_own && !VEC_PUSH(&own, *hit);
	TABLE_ADD_COLUMNS(table, columns);
	if (!query->function)
		table_note(table, "Name the function with --function.");
	else if (listing.ran && !own.count)
		table_note(table,
			   "%s has no line information here; build it with -g, install its debug "
			   "package, or give --symdir.",
			   query->function);
	stack_reader_add_notes(&listing.reader, table);
	VEC_SORT(&own, by_place);
	const struct hit *hits = own.items;
	for (size_t first = 0, end = 0; first < own.count; first = end) {
		while (end < own.count && hits[end].frame.file == hits[first].frame.file)
			end++;
		add_file(&listing, hits + first, hits + end, table);
	}
	stack_reader_free(&listing.reader);
	GROUPS_FREE(&listing.hits);
}

const struct view view_source = {
	"source", "The source of the function that --function names, with each line's share",
	FILTER_SAMPLES & ~FILTER_PERCENT, LANETOP_ROLE_SAMPLE, .run = run
};
