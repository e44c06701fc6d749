/*
 * The view hotspots: where the samples fell, grouped by any of thread, module, function and line.
 */
#pragma once

#include "views/cpu/code_key.h"

struct hotspot_row {
	struct code_key code;
	int64_t samples;
	int64_t self, total; /* nanoseconds if the event is a clock, and otherwise events */
	double self_pct, total_pct, overhead_pct;
	const char *event;
};

/* Returns a table's column `self`, whose type and flags apply to all the weights in the table. */
static inline struct column hotspots_weight_column(const struct table *table)
{
	int column = table_column_at(table, offsetof(struct hotspot_row, self));
	return column >= 0 ? table->columns.items[column]
			   : (struct column){ .type = COLUMN_INTEGER };
}
