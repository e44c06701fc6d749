/* One function's source, with each line's share. */
#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "query/stacks/stack_reader.h"

#define CONTEXT_LINES 3

struct hit {
	const char *file;
	int line;
	int64_t samples;
	double self, total;
	const struct weighed_stack *counted_in;
};

struct listing {
	struct frames frames;
	struct map index;
	VEC(struct hit) hits;
	double whole;
	bool ran;
};

static bool add_stack(struct listing *listing, const struct weighed_stack *weighed)
{
	struct frames *frames = &listing->frames;
	if (!frames_expand_weighed(frames, weighed))
		return false;
	if (!frames_are_chosen(frames, true))
		return true;
	listing->whole += weighed->weight;
	VEC_EACH(site, &frames->stack) {
		bool is_it = strcmp(frames_function(frames, *site)->symbol,
				    frames->query->function) == 0;
		listing->ran |= is_it;
		if (!is_it || !site->file)
			continue;
		struct map_slot *slot =
			map_insert(&listing->index, hash_text((uint64_t)site->line, site->file));
		if (!slot || (!slot->number &&
			      !VEC_PUSH(&listing->hits,
					(struct hit){ .file = site->file, .line = site->line })))
			return false;
		slot->number = slot->number ? slot->number : listing->hits.count;
		struct hit *hit = &listing->hits.items[slot->number - 1];
		hit->samples += site == frames->stack.items ? weighed->samples : 0;
		hit->self += site == frames->stack.items ? weighed->weight : 0;
		hit->total += hit->counted_in == weighed ? 0 : weighed->weight;
		hit->counted_in = weighed;
	}
	return true;
}

static int by_place(const void *left, const void *right)
{
	const struct hit *a = left;
	const struct hit *b = right;
	return a->file != b->file ? strcmp(a->file, b->file) : ORDER(a->line, b->line);
}

static void put_line(const struct listing *listing, const struct hit *hit, const char *text,
		     struct table *table)
{
	struct buffer spaced = { 0 };
	for (; text && *text && *text != '\n' && *text != '\r'; text++)
		buffer_add(&spaced, *text == '\t' ? "    " : text,
			   *text == '\t' ? 4 - spaced.size % 4 : 1);
	table_put_text(table, text_base_name(hit->file));
	table_put_integer(table, hit->line);
	table_put_integer(table, hit->samples);
	table_put_real(table, 100 * hit->self / listing->whole);
	table_put_real(table, 100 * hit->total / listing->whole);
	table_put_text(table, text ? buffer_text(&spaced) : NULL);
	table_put_text(table, hit->file);
	buffer_free(&spaced);
}

/* Puts the hits of one file, with the lines round them, and returns the first hit of the next. */
static const struct hit *put_file(const struct listing *listing, const struct hit *hit,
				  struct table *table)
{
	const struct hit *end = listing->hits.items + listing->hits.count;
	const char *file = hit->file;
	struct buffer content = { 0 };
	if (sources_read_file(listing->frames.query->sources, file, &content) != 0)
		table_note(table,
			   "The source file %s is not here; give --symdir a folder that has it.",
			   file);
	int last_hit = -CONTEXT_LINES;
	const char *text = content.size ? content.data : NULL;
	for (int line = 1; text && *text; line++) {
		bool more = hit < end && hit->file == file;
		if (more && hit->line == line) {
			put_line(listing, hit++, text, table);
			last_hit = line;
		} else if (line - last_hit <= CONTEXT_LINES ||
			   (more &&
			    (hit->line - line <= CONTEXT_LINES ||
			     (last_hit > 0 && hit->line - last_hit <= 8 * CONTEXT_LINES)))) {
			put_line(listing, &(struct hit){ .file = file, .line = line }, text, table);
		}
		text = strchr(text, '\n');
		text += text != NULL;
	}
	for (; hit < end && hit->file == file; hit++)
		put_line(listing, hit, NULL, table);
	buffer_free(&content);
	return hit;
}

static int run(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = { { "file", COLUMN_TEXT, 0 },
						 { "line", COLUMN_INTEGER, 0 },
						 { "samples", COLUMN_INTEGER, 0 },
						 { "self_pct", COLUMN_PERCENT, 0 },
						 { "total_pct", COLUMN_PERCENT, 0 },
						 { "text", COLUMN_TEXT, COLUMN_WIDE },
						 { "file_path", COLUMN_TEXT, COLUMN_FOR_SCRIPTS } };
	struct profile profile = { 0 };
	struct listing listing = { .frames = { store, query, EFFORT_FULL } };
	int err = frames_gather(&listing.frames, &profile, false, true);
	VEC_EACH(weighed, &profile.stacks)
		if (!err && query->function && !query_is_cancelled(query) &&
		    !add_stack(&listing, weighed))
			err = -ENOMEM;

	table_add_columns(table, columns, COUNT_OF(columns));
	if (!query->function)
		table_note(table, "Name the function with --function.");
	else if (listing.ran && !listing.hits.count)
		table_note(table,
			   "%s has no line information here; build it with -g, install its debug "
			   "package, or give --symdir.",
			   query->function);
	frames_add_notes(&listing.frames, &profile, table);
	VEC_SORT(&listing.hits, by_place);
	for (const struct hit *hit = listing.hits.items;
	     hit && hit < listing.hits.items + listing.hits.count;)
		hit = put_file(&listing, hit, table);
	profile_free(&profile);
	frames_free(&listing.frames);
	map_free(&listing.index);
	VEC_FREE(&listing.hits);
	return err;
}

const struct view view_source = { "source", "The source of the --function, with each line's share",
				  FILTER_TASKS | FILTER_CODE | FILTER_CPUS | FILTER_RUNNING,
				  LANETOP_ROLE_SAMPLE, run };
