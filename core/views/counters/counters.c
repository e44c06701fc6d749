#include "views/counters/counters.h"

#include "query/tracks.h"

#define ROW struct counter_row

static const struct column columns[] = {
	COLUMN(track, TEXT, COLUMN_KEY),
	COLUMN(role, TEXT),
	COLUMN(unit, TEXT, COLUMN_KEY | COLUMN_UNIT),
	COLUMN(min, QUANTITY),
	COLUMN(mean, QUANTITY),
	COLUMN(max, QUANTITY),
	COLUMN(p95, QUANTITY),
	COLUMN(last, QUANTITY),
	COLUMN(total, QUANTITY, COLUMN_FOR_SCRIPTS),
	COLUMN(plugin, TEXT, COLUMN_FOR_SCRIPTS),
	TASK_COLUMNS_WITH(COLUMN_FOR_SCRIPTS),
	COLUMN(of, TEXT, COLUMN_KEY),
	COLUMN(id, INTEGER, COLUMN_FOR_SCRIPTS | COLUMN_REFERENCE),
};

struct step {
	double value;
	int64_t length_ns;
};

static int by_value(const void *a, const void *b)
{
	return ORDER(((const struct step *)a)->value, ((const struct step *)b)->value);
}

/* The value that the counter was at or under for 95% of the time. */
static double percentile_95(const struct track *track, const struct query *query, int64_t known_ns,
			    struct table *table)
{
	SCOPED_VEC VEC(struct step) steps = { 0 };
	EACH_IN_RANGE(at, track, query) {
		struct step step = { at.row->value, query_step_ns(query, &at) };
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
	return value;
}

static double last_value(const struct series *series, const struct query *query)
{
	struct cursor at = series_at(series, query->to_ns - 1);
	while (at.row && isnan(at.row->value) && at.row->time_ns > query->from_ns)
		cursor_previous(&at);
	return at.row && query->from_ns < query->to_ns ? at.row->value : NAN;
}

static void add_counter(const struct query *query, const struct track *track, struct table *table)
{
	struct totals totals = query_totals(query, track);
	struct label unit = track_unit(track);
	int64_t known_ns = totals_known_ns(&totals);
	ROW row = { task_cells(track->task), track->name, track->role,        unit.text,
		    track->source,           "",          .id = track->def.id };
	series_extremes(&track->series, query->from_ns, query->to_ns, &row.min, &row.max);
	row.mean = known_ns ? CLAMP(totals.sum / (double)known_ns, row.min, row.max) : NAN;
	row.p95 = percentile_95(track, query, known_ns, table);
	row.last = last_value(&track->series, query);
	row.total = track->def.kind == LANETOP_TRACK_TOTAL && known_ns ? totals.sum / (double)SECOND
								       : NAN;
	row.is_own_cost = track_has_role(track, ROLE_OWN_CPU);
	if (track->task)
		row.of = arena_printf(&table->memory, "%s (%d)", row.task.comm,
				      task_number(track->task));
	table_add_row(table, &row);
	if (track->def.estimated)
		table_note(table, "The counter '%s' is an estimate.", track->name);
}

/* Counters are listed by these sections, and within a section by their group. */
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
	bool is_account = track_has_role(track, LANETOP_ROLE_STOLEN) ||
			  track_has_role(track, LANETOP_ROLE_MACHINE_STOLEN) ||
			  track_has_role(track, LANETOP_ROLE_UNSEEN) ||
			  track_has_role(track, ROLE_OWN_CPU);
	if (track->task)
		return OF_TASK;
	return map_find(gpus, track->def.parent) ? OF_GPU : is_account ? OF_ACCOUNTS : OF_MACHINE;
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

static void run(const struct store *store, const struct query *query, struct table *table)
{
	TABLE_ADD_COLUMNS(table, columns);
	SCOPED_VEC VEC(struct listed) counters = { 0 };
	SCOPED(map_free) struct map gpus = { 0 };
	VEC_EACH(track, &store->tracks)
		if ((*track)->def.parent && track_has_role(*track, LANETOP_ROLE_GPU_BUSY))
			map_insert(&gpus, (*track)->def.parent);
	VEC_EACH(track, &store->tracks)
		if (query_has_counter(query, *track))
			table->failed |= !VEC_PUSH(
				&counters, (struct listed){ *track, section_of(*track, &gpus) });
	VEC_SORT(&counters, by_section);
	VEC_EACH(counter, &counters)
		if (!query_is_cancelled(query))
			add_counter(query, counter->track, table);
}

const struct view view_counters = { "counters",
				    "The lowest, mean, highest and last value of each counter",
				    FILTER_TASKS, .run = run, .has_counter_notes = true };
