/* The counts of events, and what is worked out from them. */
#include <lanetop/counts.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "views/counters/counts.h"

static void add_place_columns(const struct counts *counts, struct table *table)
{
	static const struct column columns[] = { TASK_COLUMNS, { "cpu", COLUMN_INTEGER, 0 } };
	table_add_columns(table, columns, counts->by_thread ? 3 : 0);
	table_add_columns(table, columns + 3, counts->by_cpu);
}

static void put_place(const struct counts *counts, const struct count_place *place,
		      struct table *table)
{
	if (counts->by_thread)
		query_put_task(table, place->thread);
	if (counts->by_cpu)
		table_put_if(table, place->cpu >= 0, place->cpu);
}

static const struct track *metric_beside(const struct store *store, const struct counts *counts,
					 const struct track *event)
{
	VEC_EACH(metric, &counts->metrics) {
		char word[256] = "";
		const char *formula = metric_formula(*metric);
		while (text_split(&formula, " ", word, sizeof(word)) &&
		       !word[strspn(word, "(*.0123456789")])
			;
		if (strcmp(word, event->name) == 0 && !metric_is_top_down(store, *metric))
			return *metric;
	}
	return NULL;
}

static const char *status_of(const struct track *event, const struct count_place *place,
			     const struct event_sum *sum)
{
	if (!track_has_role(event, LANETOP_ROLE_COUNT))
		return track_has_role(event, LANETOP_ROLE_COUNT_ABSENT) ? "not supported"
									: "not permitted";
	if (!sum->is_known || (sum->count == 0 && sum->missed_ns > 0.999 * place->enabled_ns))
		return "not counted";
	return sum->missed_ns >= 1 ? "scaled" : "counted";
}

static void put_event(const struct store *store, const struct counts *counts,
		      const struct count_place *place, size_t index, struct table *table)
{
	const struct track *event = counts->events.items[index];
	const struct track *metric = metric_beside(store, counts, event);
	const struct event_sum *sum = &counts->sums.items[place->first + index];
	const char *status = status_of(event, place, sum);
	bool is_known = status[0] != 'n';
	bool is_scaled = false;
	double ratio = metric ? counts_evaluate(counts, place, metric, &is_scaled) : NAN;
	bool is_clock = strcmp(event->unit, "ns") == 0;
	double count =
		is_clock || strcmp(event->unit, "events") == 0 ? round(sum->count) : sum->count;
	struct buffer comment = { 0 };
	if (!is_known)
		buffer_add_text(&comment, status);
	else if (!isnan(ratio))
		buffer_printf(&comment, "%s%s %s", is_scaled ? "~" : "",
			      format_quantity(ratio, metric->unit).text, metric->name);

	put_place(counts, place, table);
	table_put_text(table, event->name);
	table_put_real(table, is_known ? count : NAN);
	table_mark_cell_estimated(table, is_known && sum->missed_ns >= 1);
	table_put_text(table, *event->unit ? event->unit : NULL);
	table_put_real(table, !track_has_role(event, LANETOP_ROLE_COUNT) ? NAN
			      : place->enabled_ns > 0
				      ? fmax(100 - 100 * sum->missed_ns / place->enabled_ns, 0)
				      : 100);
	table_put_real(table, is_known && counts->collected_ns > 0
				      ? count * (double)SECOND / counts->collected_ns
				      : NAN);
	table_mark_cell_estimated(table, is_known && sum->missed_ns >= 1);
	table_put_real(table, ratio);
	table_mark_cell_estimated(table, is_scaled);
	table_put_text(table, metric ? metric->name : NULL);
	table_put_text(table, status);
	table_put_text(table, buffer_text(&comment));
	buffer_free(&comment);
	if (strcmp(status, "scaled") == 0)
		table_note(table, "Events took turns at the CPU's counters, and a count marked as "
				  "estimated is scaled "
				  "up from the time that it had one; count fewer at once.");
	if (strcmp(status, "not counted") == 0 && place->enabled_ns > 0)
		table_note(table,
			   sum->missed_ns >= 1
				   ? "%s opened, and got no counter; count fewer "
				     "events at once, or make its group smaller."
				   : "%s opened, and has counted nothing: it did not "
				     "happen in these modes, or this CPU does not implement it.",
			   event->name);
}

static int run_stat(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		{ "event", COLUMN_TEXT, 0 },
		{ "count", COLUMN_COUNT, 0 },
		{ "unit", COLUMN_TEXT, COLUMN_FOR_SCRIPTS },
		{ "enabled_pct", COLUMN_PERCENT, 0 },
		{ "per_second", COLUMN_QUANTITY, 0 },
		{ "ratio", COLUMN_REAL, COLUMN_FOR_SCRIPTS },
		{ "ratio_name", COLUMN_TEXT, COLUMN_FOR_SCRIPTS },
		{ "status", COLUMN_TEXT, COLUMN_FOR_SCRIPTS },
		{ "comment", COLUMN_TEXT, COLUMN_WIDE },
	};
	struct counts counts = { 0 };
	int err = counts_gather(store, query, &counts, table);
	add_place_columns(&counts, table);
	table_add_columns(table, columns, COUNT_OF(columns));
	VEC_EACH(place, &counts.places)
		for (size_t i = 0; !err && i < counts.events.count; i++)
			put_event(store, &counts, place, i, table);
	counts_free(&counts);
	return err;
}

static int run_metrics(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		{ "metric", COLUMN_TEXT, 0 },
		{ "value", COLUMN_QUANTITY, 0 },
		{ "unit", COLUMN_TEXT, COLUMN_FOR_SCRIPTS },
		{ "formula", COLUMN_TEXT, COLUMN_FOR_SCRIPTS },
	};
	struct counts counts = { 0 };
	int err = counts_gather(store, query, &counts, table);
	add_place_columns(&counts, table);
	table_add_columns(table, columns, COUNT_OF(columns));
	VEC_EACH(place, &counts.places)
		for (size_t i = 0; !err && i < counts.metrics.count; i++) {
			const struct track *metric = counts.metrics.items[i];
			bool is_scaled = false;
			put_place(&counts, place, table);
			table_put_text(table, metric->name);
			table_put_real(table, counts_evaluate(&counts, place, metric, &is_scaled));
			table_mark_cell_estimated(table, is_scaled);
			table_put_text(table, metric->unit);
			table_put_text(table, metric_formula(metric));
		}
	counts_free(&counts);
	return err;
}

const struct view view_stat = { "stat", "The count of each event, with its rate and a ratio",
				FILTER_TASKS | FILTER_CPUS, LANETOP_ROLE_COUNT, run_stat };
const struct view view_metrics = { "metrics", "Ratios of counts, and the top-down split",
				   FILTER_TASKS | FILTER_CPUS, LANETOP_ROLE_COUNT, run_metrics };
