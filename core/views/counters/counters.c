/* The statistics of each counter track, weighted by time. */
#include <math.h>
#include <stdio.h>

#include "query/query.h"

struct step {
	double value;
	int64_t length_ns;
};

static int by_value(const void *a, const void *b)
{
	return ORDER(((const struct step *)a)->value, ((const struct step *)b)->value);
}

/* The value that the counter was at or under for 95% of the time. */
static double percentile_95(const struct series *series, const struct query *query,
			    int64_t known_ns, struct table *table)
{
	VEC(struct step) steps = { 0 };
	for (struct cursor at = series_from(series, query->from_ns);
	     at.row && at.row->time_ns < query->to_ns; cursor_next(&at)) {
		int64_t end_ns = cursor_end_ns(&at);
		struct step step = { at.row->value, MIN(end_ns, query->to_ns) -
							    MAX(at.row->time_ns, query->from_ns) };
		table->failed |=
			!isnan(step.value) && step.length_ns > 0 && !VEC_PUSH(&steps, step);
	}
	VEC_SORT(&steps, by_value);
	double value = NAN;
	int64_t under_ns = 0;
	for (size_t i = 0; i < steps.count && under_ns < known_ns - known_ns / 20; i++) {
		value = steps.items[i].value;
		under_ns += steps.items[i].length_ns;
	}
	VEC_FREE(&steps);
	return value;
}

static double last_value(const struct series *series, const struct query *query)
{
	struct cursor at = series_at(series, query->to_ns - 1);
	while (at.row && isnan(at.row->value) && at.row->time_ns > query->from_ns)
		cursor_previous(&at);
	return at.row && query->from_ns < query->to_ns ? at.row->value : NAN;
}

static void put_counter(const struct query *query, const struct track *track, struct table *table)
{
	bool is_total = track->def.kind == LANETOP_TRACK_TOTAL;
	struct totals totals = series_totals(&track->series, query->from_ns, query->to_ns);
	int64_t known_ns = totals_known_ns(&totals);
	double min;
	double max;
	series_extremes(&track->series, query->from_ns, query->to_ns, &min, &max);

	table_put_text(table, track->name);
	table_put_text(table, track->role);
	table_put_text(table, track_unit(track).text);
	table_put_real(table, min);
	table_put_real(table, known_ns ? CLAMP(totals.sum / (double)known_ns, min, max) : NAN);
	table_put_real(table, max);
	table_put_real(table, percentile_95(&track->series, query, known_ns, table));
	table_put_real(table, last_value(&track->series, query));
	table_put_real(table, is_total && known_ns ? totals.sum / (double)SECOND : NAN);
	table_put_text(table, track->source);
	query_put_task(table, track->task);
	char owner[96] = "";
	if (track->task)
		snprintf(owner, sizeof(owner), "%s (%d)", track->task->def.name,
			 task_is_thread(track->task) ? track->task->def.tid : track->task->def.pid);
	table_put_text(table, owner);
	table_put_integer(table, track->def.id);
	if (track->def.estimated)
		table_note(table, "The counter '%s' is an estimate.", track->name);
}

struct listed {
	const struct track *track;
	enum section {
		OF_GPU,
		OF_MACHINE,
		OF_TASK,
		OF_ACCOUNTS
	} section;
};

static enum section section_of(const struct track *track, const struct map *gpus)
{
	return track->task                         ? OF_TASK
	       : map_find(gpus, track->def.parent) ? OF_GPU
	       : track_has_role(track, LANETOP_ROLE_STOLEN) ||
			       track_has_role(track, LANETOP_ROLE_UNSEEN) ||
			       track_has_role(track, ROLE_OWN_CPU)
		       ? OF_ACCOUNTS
		       : OF_MACHINE;
}

static int by_section(const void *left, const void *right)
{
	const struct listed *a = left;
	const struct listed *b = right;
	return a->section != b->section ? ORDER(a->section, b->section)
	       : a->track->def.parent != b->track->def.parent
		       ? ORDER(a->track->def.parent, b->track->def.parent)
		       : ORDER(a->track->def.id, b->track->def.id);
}

static int run(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		{ "track", COLUMN_TEXT, 0 },
		{ "role", COLUMN_TEXT, 0 },
		{ "unit", COLUMN_TEXT, 0 },
		{ "min", COLUMN_QUANTITY, 0 },
		{ "mean", COLUMN_QUANTITY, 0 },
		{ "max", COLUMN_QUANTITY, 0 },
		{ "p95", COLUMN_QUANTITY, 0 },
		{ "last", COLUMN_QUANTITY, 0 },
		{ "total", COLUMN_QUANTITY, COLUMN_FOR_SCRIPTS },
		{ "plugin", COLUMN_TEXT, COLUMN_FOR_SCRIPTS },
		{ "pid", COLUMN_INTEGER, COLUMN_FOR_SCRIPTS },
		{ "tid", COLUMN_INTEGER, COLUMN_FOR_SCRIPTS },
		{ "comm", COLUMN_TEXT, COLUMN_FOR_SCRIPTS },
		{ "of", COLUMN_TEXT, 0 },
		{ "id", COLUMN_INTEGER, COLUMN_FOR_SCRIPTS },
	};
	table_add_columns(table, columns, COUNT_OF(columns));
	VEC(struct listed) counters = { 0 };
	struct map gpus = { 0 };
	VEC_EACH(track, &store->tracks)
		if ((*track)->def.parent && track_has_role(*track, LANETOP_ROLE_GPU_BUSY))
			map_insert(&gpus, (*track)->def.parent);
	VEC_EACH(track, &store->tracks)
		if (track_is_counter(*track) && !track_is_bookkeeping(*track) &&
		    query_has_track(query, *track))
			table->failed |= !VEC_PUSH(
				&counters, (struct listed){ *track, section_of(*track, &gpus) });
	VEC_SORT(&counters, by_section);
	VEC_EACH(counter, &counters)
		if (!query_is_cancelled(query))
			put_counter(query, counter->track, table);
	VEC_FREE(&counters);
	map_free(&gpus);
	return 0;
}

const struct view view_counters = { "counters", "The least, mean, most and last of each counter",
				    FILTER_TASKS, NULL, run };
