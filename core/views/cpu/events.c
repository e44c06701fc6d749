/* The hotspots of all sampled events, side by side. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "query/stacks/profile.h"

#define FEWEST_SAMPLES 10 /* of both events, for a ratio */

struct joined {
	size_t table, row;         /* where its keys are */
	size_t rows[MOST_SAMPLED]; /* 1 + its row in each table, or 0 */
};

struct join {
	const char *events[MOST_SAMPLED];
	struct table tables[MOST_SAMPLED];
	size_t count;
	int keys;
	struct map index;
	VEC(struct joined) rows;
};

size_t sampled_events(const struct store *store, const char **events)
{
	size_t count = 0;
	VEC_EACH(track, &store->tracks) {
		bool is_new = count < MOST_SAMPLED && track_samples_event(*track, NULL);
		for (size_t i = 0; is_new && i < count; i++)
			is_new = strcmp(events[i], (*track)->name) != 0;
		if (is_new)
			events[count++] = (*track)->name;
	}
	return count;
}

static bool add_rows(struct join *join, size_t which)
{
	const struct table *table = &join->tables[which];
	for (size_t row = 0; row < table_rows(table); row++) {
		uint64_t key = hash_text(0, table_word(table, row, "dso_path"));
		for (int i = 0; i < join->keys; i++)
			key = hash_text(key, table->columns.items[i].type == COLUMN_TEXT
						     ? table_text(table, row, i)
						     : table_label(table, row, i).text);
		struct map_slot *slot = map_insert(&join->index, key);
		if (!slot || (!slot->number &&
			      !VEC_PUSH(&join->rows, (struct joined){ .table = which, row })))
			return false;
		slot->number = slot->number ? slot->number : join->rows.count;
		join->rows.items[slot->number - 1].rows[which] = row + 1;
	}
	return true;
}

static size_t find_event(const struct join *join, const char *names, const char *modes)
{
	for (size_t i = 0; i < join->count; i++) {
		char bare[64];
		size_t length = strcspn(join->events[i], ":");
		text_copy(bare, MIN(length + 1, sizeof(bare)), join->events[i]);
		if (text_list_has(names, ",", bare) &&
		    (!modes || strcmp(join->events[i] + length, modes) == 0))
			return i;
	}
	return join->count;
}

static double value_in(const struct join *join, const struct joined *joined, size_t which,
		       const char *column)
{
	return !table_rows(&join->tables[which]) ? NAN
	       : joined->rows[which]
		       ? table_value(&join->tables[which], joined->rows[which] - 1, column)
		       : 0;
}

static void put_rows(const struct join *join, const struct query *query, struct table *table)
{
	const char *weight = query->children ? "total" : "self";
	size_t cycles = find_event(join, "cycles,cpu-cycles,cpu_cycles", NULL);
	size_t instructions = cycles == join->count
				      ? cycles
				      : find_event(join, "instructions,inst_retired",
						   strchrnul(join->events[cycles], ':'));
	table_add_columns(table, join->tables[0].columns.items, (size_t)join->keys);
	for (size_t i = 0; i < join->count; i++) {
		struct column column =
			join->tables[i].columns.items[table_column(&join->tables[i], weight)];
		table_add_named_column(table, column, join->events[i], "");
		table_add_named_column(table,
				       (struct column){ NULL, COLUMN_PERCENT, COLUMN_FOR_SCRIPTS },
				       join->events[i], "_pct");
	}
	table_add_columns(table, &(struct column){ "ipc", COLUMN_QUANTITY, COLUMN_ESTIMATED },
			  instructions < join->count);
	VEC_EACH(joined, &join->rows) {
		double most_pct = 0;
		for (size_t i = 0; i < join->count; i++)
			most_pct = fmax(most_pct,
					value_in(join, joined, i,
						 query->children ? "total_pct" : "self_pct"));
		if (most_pct < query->filter.percent_limit)
			continue;
		for (int i = 0; i < join->keys; i++)
			table_put_copy(table, &join->tables[joined->table], joined->row, i);
		for (size_t i = 0; i < join->count; i++) {
			double value = value_in(join, joined, i, weight);
			table_put_if(table, !isnan(value), isnan(value) ? 0 : llround(value));
			table_put_real(table, value_in(join, joined, i,
						       query->children ? "total_pct" : "self_pct"));
		}
		if (instructions < join->count)
			table_put_real(
				table,
				value_in(join, joined, cycles, "samples") >= FEWEST_SAMPLES &&
						value_in(join, joined, instructions, "samples") >=
							FEWEST_SAMPLES
					? value_in(join, joined, instructions, weight) /
						  value_in(join, joined, cycles, weight)
					: NAN);
	}
}

static int run(const struct store *store, const struct query *query, struct table *table)
{
	struct join join = { 0 };
	struct query one = query_on_cpu(query);
	const char *chosen = one.event;
	size_t sorted_by = 0;
	int err = 0;
	join.count = sampled_events(store, join.events);
	one.limit = 0;
	one.filter.percent_limit = 0;
	if (!join.count)
		return view_hotspots.run(store, &one, table);
	for (size_t i = 0; !err && i < join.count; i++) {
		one.event = join.events[i];
		sorted_by = chosen && strcmp(chosen, one.event) == 0 ? i : sorted_by;
		err = view_hotspots.run(store, &one, &join.tables[i]);
		join.keys = table_column(&join.tables[i], "samples");
		if (!err && (join.tables[i].failed || !add_rows(&join, i)))
			err = -ENOMEM;
		VEC_EACH(note, &join.tables[i].notes)
			table_note(table, "%s", *note);
	}
	if (!err) {
		put_rows(&join, query, table);
		table_sort(table, join.keys + 2 * (int)sorted_by, true);
	}
	for (size_t i = 0; i < join.count; i++)
		table_free(&join.tables[i]);
	map_free(&join.index);
	VEC_FREE(&join.rows);
	return err;
}

const struct view view_events = { "events", "Hotspots with a column for each sampled event",
				  FILTER_SAMPLES, LANETOP_ROLE_SAMPLE, run };
