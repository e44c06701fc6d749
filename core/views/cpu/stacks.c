/* Each distinct stack of each thread name, from its root to its leaf. */
#include <math.h>
#include <string.h>

#include "query/stacks/profile.h"
#include "query/stacks/stack_reader.h"

struct line {
	const char *comm;
	size_t stack; /* into the text */
	int64_t samples;
	double weight;
};

struct folding {
	struct frames frames;
	struct buffer text;
	struct map index;
	VEC(struct line) lines;
	double whole;
};

static bool add_stack(struct folding *folding, const struct weighed_stack *weighed)
{
	struct frames *frames = &folding->frames;
	if (!frames_expand_weighed(frames, weighed))
		return false;
	if (!frames_are_chosen(frames, frames->query->children))
		return true;
	struct line line = { weighed->comm ? weighed->comm : NAME_UNKNOWN, folding->text.size, 0,
			     0 };
	frames_fold(frames, &folding->text);
	buffer_add(&folding->text, "", 1);
	struct map_slot *slot =
		folding->text.failed
			? NULL
			: map_insert(&folding->index, hash_text(hash_text(0, line.comm),
								folding->text.data + line.stack));
	if (!slot || (!slot->number && !VEC_PUSH(&folding->lines, line)))
		return false;
	if (slot->number)
		buffer_truncate(&folding->text, line.stack);
	else
		slot->number = folding->lines.count;
	folding->lines.items[slot->number - 1].samples += weighed->samples;
	folding->lines.items[slot->number - 1].weight += weighed->weight;
	folding->whole += weighed->weight;
	return true;
}

static int run(const struct store *store, const struct query *query, struct table *table)
{
	struct profile profile = { 0 };
	struct folding folding = { .frames = { store, query, EFFORT_CHEAP } };
	int err = frames_gather(&folding.frames, &profile, true, false);
	VEC_EACH(weighed, &profile.stacks)
		if (!err && !add_stack(&folding, weighed))
			err = -ENOMEM;

	const struct column columns[] = {
		{ "comm", COLUMN_TEXT, 0 },
		{ "stack", COLUMN_TEXT, COLUMN_WIDE },
		{ "samples", COLUMN_INTEGER, 0 },
		{ "self", profile.is_clock ? COLUMN_DURATION : COLUMN_INTEGER, 0 },
		{ "count", COLUMN_INTEGER, COLUMN_FOR_SCRIPTS }
	};
	table_add_columns(table, columns, COUNT_OF(columns));
	frames_add_notes(&folding.frames, &profile, table);
	VEC_EACH(line, &folding.lines) {
		if (err || 100 * line->weight < query->filter.percent_limit * folding.whole)
			continue;
		table_put_text(table, line->comm);
		table_put_text(table, folding.text.data + line->stack);
		table_put_integer(table, line->samples);
		table_put_integer(table, llround(line->weight));
		table_put_integer(table, query_is_off_cpu(query)
						 ? llround(line->weight / (double)US)
						 : line->samples);
	}
	table_sort(table, table_column(table, "stack"), false);
	table_sort(table, table_column(table, "self"), true);

	profile_free(&profile);
	frames_free(&folding.frames);
	buffer_free(&folding.text);
	map_free(&folding.index);
	VEC_FREE(&folding.lines);
	return err;
}

const struct view view_stacks = { "stacks", "Each distinct call stack, from root to leaf",
				  FILTER_SAMPLES, LANETOP_ROLE_SAMPLE, run };
