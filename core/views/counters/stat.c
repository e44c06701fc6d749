#include "views/counters/stat.h"

#include "base/text.h"

#define ROW struct stat_row

static const struct column columns[] = {
	COLUMN(event, TEXT, COLUMN_KEY),
	{ "count", COLUMN_COUNT, 0, AT(count), AT(is_count_scaled) },
	COLUMN(unit, TEXT, COLUMN_KEY | COLUMN_UNIT | COLUMN_FOR_SCRIPTS),
	COLUMN(enabled_pct, PERCENT),
	{ "per_second", COLUMN_QUANTITY, 0, AT(per_second), AT(is_count_scaled) },
	{ "ratio", COLUMN_REAL, COLUMN_FOR_SCRIPTS, AT(ratio), AT(is_ratio_scaled) },
	COLUMN(ratio_name, TEXT, COLUMN_FOR_SCRIPTS),
	COLUMN(status, TEXT, COLUMN_FOR_SCRIPTS),
	COLUMN(comment, TEXT, COLUMN_WIDE),
};

/*
 * The metric that is shown beside an event is the first one whose formula begins with that event.
 */
static const struct track *metric_beside(const struct store *store, const struct counts *counts,
					 const struct track *event)
{
	VEC_EACH(metric, &counts->metrics) {
		char word[256] = "";
		const char *formula = metric_formula(*metric);
		const struct track *parent =
			map_pointer(&store->tracks_by_id, (*metric)->def.parent);
		while (text_split(&formula, " ", word, sizeof(word)) &&
		       !word[strspn(word, "(*.0123456789")])
			;
		if (strcmp(word, event->name) == 0 &&
		    !(parent && track_has_role(parent, LANETOP_ROLE_TOP_DOWN)))
			return *metric;
	}
	return NULL;
}

static void add_event(const struct store *store, const struct counts *counts,
		      const struct count_place *place, size_t index, struct table *table)
{
	const struct track *event = counts->events.items[index];
	const struct track *metric = metric_beside(store, counts, event);
	const struct event_sum *sum = &counts->sums.items[place->first + index];
	bool opened = track_has_role(event, LANETOP_ROLE_COUNT);
	bool is_known = opened && sum->is_known &&
			!(sum->count == 0 && sum->missed_ns > 0.999 * place->enabled_ns);
	bool is_whole_number = strcmp(event->unit, "ns") == 0 || strcmp(event->unit, "events") == 0;
	ROW row = { place_cells(place), event->name, *event->unit ? event->unit : NULL,
		    metric ? metric->name : NULL, .comment = "" };
	row.is_count_scaled = is_known && sum->missed_ns >= 1;
	row.status = row.is_count_scaled                                ? "scaled"
		     : is_known                                         ? "counted"
		     : opened                                           ? "not counted"
		     : track_has_role(event, LANETOP_ROLE_COUNT_ABSENT) ? "not supported"
									: "not permitted";
	row.count = !is_known ? NAN : is_whole_number ? round(sum->count) : sum->count;
	row.per_second =
		counts->collected_ns > 0 ? row.count * (double)SECOND / counts->collected_ns : NAN;
	double missed_pct = place->enabled_ns > 0 ? 100 * sum->missed_ns / place->enabled_ns : 0;
	row.enabled_pct = opened ? fmax(100 - missed_pct, 0) : NAN;
	row.ratio = metric ? counts_evaluate(counts, place, metric, &row.is_ratio_scaled) : NAN;
	if (!is_known)
		row.comment = row.status;
	else if (metric && !isnan(row.ratio))
		row.comment =
			arena_printf(&table->memory, "%s%s %s", row.is_ratio_scaled ? "~" : "",
				     format_quantity(row.ratio, metric->unit).text, metric->name);
	table_add_row(table, &row);
	TABLE_MARK_ESTIMATED(table, row.is_count_scaled, AT(count), AT(per_second));
	TABLE_MARK_ESTIMATED(table, row.is_ratio_scaled, AT(ratio));
	if (row.is_count_scaled)
		table_note(table, "Events took turns at the CPU's counters. A count that is marked "
				  "as an estimate is scaled up from the time in which it had a "
				  "counter; count fewer events at once.");
	if (opened && !is_known && place->enabled_ns > 0)
		table_note(table,
			   sum->missed_ns >= 1
				   ? "%s opened, and got no counter; count fewer events at once, "
				     "or make its group smaller."
				   : "%s opened, and has counted nothing: it did not happen in "
				     "these modes, or this CPU does not implement it.",
			   event->name);
}

static void run(const struct store *store, const struct query *query, struct table *table)
{
	SCOPED(counts_free) struct counts counts = { 0 };
	counts_gather(store, query, &counts, table);
	TABLE_ADD_COLUMNS(table, columns);
	VEC_EACH(place, &counts.places)
		for (size_t i = 0; !table->failed && i < counts.events.count; i++)
			add_event(store, &counts, place, i, table);
}

const struct view view_stat = { "stat", "The count of each event, with its rate and a ratio",
				FILTER_TASKS | FILTER_CPUS, LANETOP_ROLE_COUNT, .run = run };
