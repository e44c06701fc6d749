/* The view metrics: the value of each formula over the counted events. */
#include "views/counters/counts.h"

struct metric_row {
	struct place_cells place;
	const char *metric, *unit, *formula;
	double value;
	bool is_scaled;
};

#define ROW struct metric_row

static void run(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		COLUMN(metric, TEXT, COLUMN_KEY),
		{ "value", COLUMN_QUANTITY, 0, AT(value), AT(is_scaled) },
		COLUMN(unit, TEXT, COLUMN_KEY | COLUMN_UNIT | COLUMN_FOR_SCRIPTS),
		COLUMN(formula, TEXT, COLUMN_FOR_SCRIPTS),
	};
	SCOPED(counts_free) struct counts counts = { 0 };
	counts_gather(store, query, &counts, table);
	TABLE_ADD_COLUMNS(table, columns);
	VEC_EACH(place, &counts.places)
		for (size_t i = 0; !table->failed && i < counts.metrics.count; i++) {
			const struct track *metric = counts.metrics.items[i];
			ROW row = { place_cells(place), metric->name, metric->unit,
				    .formula = metric_formula(metric) };
			row.value = counts_evaluate(&counts, place, metric, &row.is_scaled);
			TABLE_MARK_ESTIMATED(table, row.is_scaled, AT(value));
			table_add_row(table, &row);
		}
}

const struct view view_metrics = { "metrics", "Ratios of counts, and the top-down split",
				   FILTER_TASKS | FILTER_CPUS, LANETOP_ROLE_COUNT, .run = run };
