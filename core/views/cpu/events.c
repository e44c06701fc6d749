#include "views/cpu/events.h"

#include "base/text.h"
#include "views/cpu/hotspots.h"

#define ROW struct events_row
#define FEWEST_SAMPLES 10 /* A ratio needs this many samples of both events. */

struct join {
	const char *events[MOST_SAMPLED];
	struct table hotspots[MOST_SAMPLED];
	size_t count;
	GROUPS(struct events_row) rows;
};

static bool add_hotspots(struct join *join, size_t event, bool by_total)
{
	ROW empty = { .ipc = NAN };
	for (size_t i = 0; i < join->count; i++)
		if (!join->hotspots[i].row_count)
			empty.events[i] = (struct event_cells){ UNKNOWN, UNKNOWN, NAN };
	EACH_ROW(const struct hotspot_row, spot, &join->hotspots[event]) {
		empty.code = spot->code;
		ROW *row = GROUP_FOR(&join->rows, code_key_hash(&spot->code), empty);
		if (!row)
			return false;
		row->events[event] =
			(struct event_cells){ by_total ? spot->total : spot->self, spot->samples,
					      by_total ? spot->total_pct : spot->self_pct };
	}
	return true;
}

/*
 * Returns the index of the first event that has one of these names, or join->count if there is
 * none. Unless `modes` is NULL, the event's name must also end in those modes, such as ":u".
 */
static size_t find_event(const struct join *join, const char *names, const char *modes)
{
	for (size_t i = 0; i < join->count; i++) {
		char bare[64];
		text_copy_until(bare, sizeof(bare), join->events[i], ":");
		if (text_list_has(names, ",", bare) &&
		    (!modes || strcmp(strchrnul(join->events[i], ':'), modes) == 0))
			return i;
	}
	return join->count;
}

/* An event's name comes from outside, and a column's name must be safe in every format. */
static const char *column_name(struct table *table, const char *event, const char *suffix)
{
	char *name = (char *)arena_printf(&table->memory, "%s%s", event, suffix);
	for (char *letter = name; letter && *letter; letter++)
		if (!(isascii(*letter) && isalnum((unsigned char)*letter)) &&
		    (letter == name || !strchr("-:./=", *letter)))
			*letter = '_';
	return text_or_empty(name);
}

static void add_columns(const struct join *join, const struct query *query, bool has_ipc,
			struct table *table)
{
	struct sort_keys sort = code_key_sort_keys(query);
	code_key_add_columns(table, sizeof(ROW), &sort);
	for (size_t i = 0; i < join->count; i++) {
		struct column weight = hotspots_weight_column(&join->hotspots[i]);
		const struct column columns[] = {
			{ column_name(table, join->events[i], ""), weight.type, weight.flags,
			  .offset = AT(events[i].weight) },
			{ column_name(table, join->events[i], "_pct"), COLUMN_PERCENT,
			  COLUMN_FOR_SCRIPTS, .offset = AT(events[i].share_pct) },
		};
		TABLE_ADD_COLUMNS(table, columns);
	}
	table_add_columns(table, sizeof(ROW),
			  &(struct column)COLUMN(ipc, QUANTITY, COLUMN_ESTIMATED), has_ipc);
}

static void add_rows(const struct join *join, const struct query *query, struct table *table)
{
	size_t cycles = find_event(join, "cycles,cpu-cycles,cpu_cycles", NULL);
	const char *modes = cycles < join->count ? strchrnul(join->events[cycles], ':') : NULL;
	size_t instructions = modes ? find_event(join, "instructions,inst_retired", modes) : cycles;
	add_columns(join, query, instructions < join->count, table);
	VEC_EACH(row, &join->rows) {
		const struct event_cells *events = row->events;
		double most_pct = 0;
		for (size_t i = 0; i < join->count; i++)
			most_pct = fmax(most_pct, events[i].share_pct);
		if (most_pct < query->filter.percent_limit)
			continue;
		if (instructions < join->count &&
		    MIN(events[cycles].samples, events[instructions].samples) >= FEWEST_SAMPLES)
			row->ipc =
				(double)events[instructions].weight / (double)events[cycles].weight;
		row->code = code_key_copy(row->code, &table->memory);
		table_add_row(table, row);
	}
}

static void run(const struct store *store, const struct query *query, struct table *table)
{
	struct join join = { 0 };
	struct query one = query_on_cpu(query);
	const char *chosen = one.event;
	size_t sorted_by = 0;
	join.count = sampled_events(store, join.events);
	one.limit = 0;
	one.filter.percent_limit = 0;
	if (!join.count) {
		view_hotspots.run(store, &one, table);
		return;
	}
	for (size_t i = 0; i < join.count; i++) {
		one.event = join.events[i];
		sorted_by = chosen && strcmp(chosen, one.event) == 0 ? i : sorted_by;
		view_hotspots.run(store, &one, &join.hotspots[i]);
		table_copy_notes(table, &join.hotspots[i]);
	}
	for (size_t i = 0; i < join.count; i++)
		table->failed |=
			table_failed(&join.hotspots[i]) || !add_hotspots(&join, i, query->children);
	add_rows(&join, query, table);
	table_sort(table, AT(events[sorted_by].weight), true);
	for (size_t i = 0; i < join.count; i++)
		table_free(&join.hotspots[i]);
	GROUPS_FREE(&join.rows);
}

const struct view view_events = { "events", "Hotspots with a column for each sampled event",
				  FILTER_SAMPLES, LANETOP_ROLE_SAMPLE, .run = run };
