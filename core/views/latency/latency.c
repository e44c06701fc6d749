#include "views/latency/latency.h"

#define ROW struct latency_row

typedef GROUPS(struct distribution) distributions;

static bool add(void *groups, const struct instance *instance)
{
	struct distribution *sum = GROUP_FOR((distributions *)groups, instance_key(instance),
					     (struct distribution){ 0 });
	return sum && distribution_add(sum, instance);
}

static void run(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		NAMED_COLUMN("name", of.name, TEXT, COLUMN_KEY | COLUMN_WIDE),
		NAMED_COLUMN("calls", times.calls, INTEGER),
		TIME_CELL_COLUMNS,
		COLUMN(kind, TEXT, COLUMN_KEY | COLUMN_FOR_SCRIPTS),
	};
	TABLE_ADD_COLUMNS(table, columns);
	SCOPED_GROUPS distributions groups = { 0 };
	table->failed |= !instances_visit(store, query, add, &groups);
	VEC_EACH(sum, &groups)
		TABLE_ADD(table, { sum->longest.kind, sum->longest.name },
			  instance_kind_name(sum->longest.kind), distribution_finish(sum),
			  instances_are_estimated(store, query, sum->longest.kind));
	TABLE_MARK_ESTIMATED(table, instances_add_notes(store, query, table), AT_TIME_CELLS);
	VEC_EACH(column, &table->columns)
		column->estimated_offset = AT(is_estimated);
	table_sort(table, AT(times.total_ns), true);
	table_sort(table, AT(kind), false);
}

const struct view view_latency = { "latency",
				   "The count and percentiles of each probe or marker; see --of",
				   FILTER_TASKS, ROLES_OF_INSTANCES, .run = run };
