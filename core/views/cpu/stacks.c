#include "views/cpu/stacks.h"

#include "query/stacks/naming_notes.h"
#include "views/cpu/code_key.h"

#define ROW struct stack_row

struct line {
	const char *comm, *stack;
	int64_t samples;
	double weight;
};

struct folding {
	struct stack_reader reader;
	struct buffer text;
	struct arena stacks;
	GROUPS(struct line) lines;
	double whole;
};

static bool add_stack(void *user, const struct weighed_stack *weighed)
{
	struct folding *folding = user;
	const char *comm = weighed->comm ? weighed->comm : NAME_UNKNOWN;
	buffer_truncate(&folding->text, 0);
	stack_fold(&folding->reader, &folding->text);
	const char *stack = buffer_text(&folding->text);
	struct line *line =
		GROUP_FOR(&folding->lines, hash_text(name_id(comm), stack),
			  (struct line){ comm, .stack = arena_copy_text(&folding->stacks, stack) });
	if (!line || !line->stack || folding->text.failed)
		return false;
	line->samples += weighed->samples;
	line->weight += weighed->weight;
	folding->whole += weighed->weight;
	return true;
}

static void run(const struct store *store, const struct query *query, struct table *table)
{
	struct folding folding = { .reader = { store, query, .effort = EFFORT_CHEAP } };
	table->failed |= !stack_reader_walk(&folding.reader, WALK_BY_THREAD, add_stack, &folding);
	const struct column columns[] = {
		COLUMN(comm, TEXT, COLUMN_KEY),
		COLUMN(stack, TEXT, COLUMN_WIDE),
		COLUMN(samples, INTEGER),
		WEIGHT_COLUMN(self, &folding.reader.profile, 0),
		COLUMN(count, INTEGER, COLUMN_FOR_SCRIPTS),
	};
	TABLE_ADD_COLUMNS(table, columns);
	stack_reader_add_notes(&folding.reader, table);
	VEC_EACH(line, &folding.lines)
		if (100 * line->weight >= query->filter.percent_limit * folding.whole)
			TABLE_ADD(table, line->comm, line->stack, line->samples,
				  llround(line->weight),
				  query_is_off_cpu(query) ? llround(line->weight / (double)US)
							  : line->samples);
	table_sort(table, AT(stack), false);
	table_sort(table, AT(self), true);
	stack_reader_free(&folding.reader);
	buffer_free(&folding.text);
	arena_free(&folding.stacks);
	GROUPS_FREE(&folding.lines);
}

const struct view view_stacks = { "stacks", "Each distinct call stack, from root to leaf",
				  FILTER_SAMPLES, LANETOP_ROLE_SAMPLE, .run = run };
