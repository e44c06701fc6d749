#include "views/counters/metrics.h"

#define ROW struct metric_row

static int run(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		COLUMN(metric, TEXT, COLUMN_KEY),
		{ "value", COLUMN_QUANTITY, 0, AT(value), AT(is_scaled) },
		COLUMN(unit, TEXT, COLUMN_KEY | COLUMN_UNIT | COLUMN_FOR_SCRIPTS),
		COLUMN(formula, TEXT, COLUMN_FOR_SCRIPTS),
	};
	SCOPED(counts_free) struct counts counts = { 0 };
	int err = counts_gather(store, query, &counts, table);
	counts_add_place_columns(query, sizeof(ROW), table);
	TABLE_ADD_COLUMNS(table, columns);
	VEC_EACH(place, &counts.places)
		for (size_t i = 0; !err && i < counts.metrics.count; i++) {
			const struct track *metric = counts.metrics.items[i];
			ROW row = { place_cells(place), metric->name, metric->unit,
				    .formula = metric_formula(metric) };
			row.value = counts_evaluate(&counts, place, metric, &row.is_scaled);
			TABLE_MARK_ESTIMATED(table, row.is_scaled, AT(value));
			table_add_row(table, &row);
		}
	return err;
}

const struct view view_metrics = { "metrics", "Ratios of counts, and the top-down split",
				   FILTER_TASKS | FILTER_CPUS, LANETOP_ROLE_COUNT, .run = run };
