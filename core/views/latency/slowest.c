#include "views/latency/slowest.h"

#include "views/latency/instances.h"

#define ROW struct slowest_row
/* The rows after so many have only their times. */
#define MOST_EXPLAINED 1000
#define LARGEST_ERRNO 4095

/* The kernel's own numbers above 511 mean that a signal came, and the call may be repeated. */
static const char *error_name(const struct instance *instance)
{
	double error = instance->kind == INSTANCES_SYSCALLS ? instance->row->value : NAN;
	if (!(error >= 1 && error <= LARGEST_ERRNO))
		return NULL;
	return strerrorname_np((int)error) ? strerrorname_np((int)error) : "interrupted";
}

static void add_row(struct stack_reader *reader, const struct instance *instance,
		    struct table *table)
{
	struct label room;
	ROW row = { stretch_cells_of(instance->task, instance->start_ns, instance->duration_ns),
		    instance->name, instance_kind_name(instance->kind),
		    .error = error_name(instance) };
	if (table->row_count < MOST_EXPLAINED) {
		stretch_explain(&row.stretch, reader, table);
		stretch_set_stack(&row.stretch, reader, instance_stack(instance), table);
	}
	if (instance->kind == INSTANCES_SYSCALLS || instance->kind == INSTANCES_WAITS)
		row.stretch.object = instance_object(reader->store, instance, &room);
	table_add_row(table, &row);
}

static void run(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		COLUMN(name, TEXT, COLUMN_KEY),
		STRETCH_TASK_COLUMNS,
		STRETCH_TIME_COLUMNS,
		STRETCH_STATE_COLUMNS,
		STRETCH_CAUSE_COLUMNS,
		COLUMN(error, TEXT, COLUMN_FOR_SCRIPTS),
		COLUMN(kind, TEXT, COLUMN_KEY | COLUMN_FOR_SCRIPTS),
	};
	TABLE_ADD_COLUMNS(table, columns);
	SCOPED_VEC instance_list instances = { 0 };
	SCOPED(stack_reader_free)
	struct stack_reader reader = { store, query, .effort = EFFORT_CHEAP };
	table->failed |= !instances_list(store, query, &instances);
	VEC_EACH(instance, &instances)
		if (!query_is_cancelled(query) && table_has_room(table, query->limit))
			add_row(&reader, instance, table);
	instances_add_notes(store, query, table);
}

const struct view view_slowest = { "slowest",
				   "Single calls of probes or markers, the longest first; see --of",
				   FILTER_TASKS, ROLES_OF_INSTANCES, .run = run };
