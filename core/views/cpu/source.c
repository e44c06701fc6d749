#include "views/cpu/source.h"

#include "base/text.h"
#include "query/stacks/naming_notes.h"
#include "views/cpu/source_text.h"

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

struct source_lines {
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
	struct source_lines *lines = user;
	const struct stack_reader *reader = &lines->reader;
	const struct named_frame *frames = reader->stack.items;
	size_t real_leaf = 0;
	while (real_leaf + 1 < reader->stack.count && frames[real_leaf].traits.is_inlined)
		real_leaf++;
	lines->whole += weighed->weight;
	bool is_inside = false;
	for (size_t i = reader->stack.count; i--;) {
		bool is_own = function_of(reader, frames[i])->symbol_id == lines->function_id;
		is_inside = is_own || (is_inside && frames[i].traits.is_inlined);
		lines->ran |= is_own;
		if (!is_inside || !frames[i].file)
			continue;
		struct hit *hit = GROUP_FOR(&lines->hits, key_of(frames[i]),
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

static void add_line(const struct source_lines *lines, const struct hit *hit, const char *text,
		     struct table *table)
{
	TABLE_ADD(table, text_base_name(hit->frame.file), hit->frame.file, hit->frame.line,
		  hit->samples, 100 * hit->self / lines->whole, 100 * hit->total / lines->whole,
		  text);
}

/* Adds the hits from `hit` up to `end`, which lie in one file, and the lines around them. */
static void add_file(const struct source_lines *lines, const struct hit *hit, const struct hit *end,
		     struct table *table)
{
	SCOPED(source_texts_free)
	struct source_texts texts = { lines->reader.query, .table = table };
	struct hit context = { .frame.file = hit->frame.file };
	int last_hit = -CONTEXT_LINES;
	for (int line = 1; source_texts_have(&texts, context.frame.file, line); line++) {
		bool is_before_hit =
			hit < end &&
			(hit->frame.line - line <= CONTEXT_LINES ||
			 (last_hit > 0 && hit->frame.line - last_hit <= 8 * CONTEXT_LINES));
		if (!is_before_hit && line - last_hit > CONTEXT_LINES)
			continue;
		context.frame.line = line;
		size_t found = map_number(&lines->hits.index, key_of(context.frame));
		add_line(lines, found ? &lines->hits.items[found - 1] : &context,
			 source_texts_line(&texts, context.frame.file, line), table);
		if (hit < end && hit->frame.line == line)
			last_hit = hit++->frame.line;
	}
	for (; hit < end; hit++)
		add_line(lines, hit, NULL, table);
}

static void run(const struct store *store, const struct query *query, struct table *table)
{
	enum effort effort = query->function ? EFFORT_FULL : EFFORT_NONE;
	struct source_lines lines = { { store, query, .effort = effort },
				      .function_id = name_id(text_or_empty(query->function)) };
	table->failed |= !stack_reader_walk(&lines.reader, WALK_UNSAMPLED | WALK_ANY_FRAME,
					    add_stack, &lines);
	SCOPED_VEC VEC(struct hit) own = { 0 };
	VEC_EACH(hit, &lines.hits)
		table->failed |= hit->is_own && !VEC_PUSH(&own, *hit);
	TABLE_ADD_COLUMNS(table, columns);
	if (!query->function)
		table_note(table, "Name the function with --function.");
	else if (lines.ran && !own.count)
		table_note(table,
			   "%s has no line information here; build it with -g, install its debug "
			   "package, or give --symdir.",
			   query->function);
	stack_reader_add_notes(&lines.reader, table);
	VEC_SORT(&own, by_place);
	const struct hit *hits = own.items;
	for (size_t first = 0, end = 0; first < own.count; first = end) {
		while (end < own.count && hits[end].frame.file == hits[first].frame.file)
			end++;
		add_file(&lines, hits + first, hits + end, table);
	}
	stack_reader_free(&lines.reader);
	GROUPS_FREE(&lines.hits);
}

const struct view view_source = {
	"source",
	"The source of the function that --function names, with each line's share",
	FILTER_SAMPLES & ~FILTER_PERCENT,
	LANETOP_ROLE_SAMPLE,
	.run = run,
	.is_listing = true
};
