#include "views/latency/critical_path.h"

#include "query/tracks.h"
#include "views/latency/path_search.h"
#include "views/processes/process_facts.h"

#define ROW struct path_step_row
/* A shorter step seldom has a sample, and there can be millions of them. */
#define SHORTEST_EXPLAINED_NS MS

static void add_row(struct stack_reader *reader, const struct path_step *step, struct table *table)
{
	bool is_exiting = step->state == STATE_NONE && step->to_ns > step->thread->def.end_ns;
	ROW row = { stretch_cells_of(step->thread, step->from_ns, step->to_ns - step->from_ns),
		    thread_command_at(step->thread, step->to_ns),
		    is_exiting ? "exiting" : state_name(step->state) };
	row.stretch.task.comm = task_def_at(step->thread, step->to_ns - 1)->name;
	if (row.stretch.duration_ns >= SHORTEST_EXPLAINED_NS)
		stretch_explain(&row.stretch, reader, table);
	table_add_row(table, &row);
}

static void run(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		STRETCH_TASK_COLUMNS,
		COLUMN(state, TEXT, COLUMN_KEY),
		STRETCH_TIME_COLUMNS,
		STRETCH_COLUMN(cause, TEXT, COLUMN_FOR_SCRIPTS),
		STRETCH_COLUMN(function, TEXT, COLUMN_WIDE),
		STRETCH_COLUMN(object, TEXT, COLUMN_FOR_SCRIPTS),
		COLUMN(command, TEXT, COLUMN_WIDE),
		STRETCH_COLUMN(stack, TEXT, COLUMN_FOR_SCRIPTS),
	};
	TABLE_ADD_COLUMNS(table, columns);
	SCOPED_VEC path_steps steps = { 0 };
	SCOPED(stack_reader_free)
	struct stack_reader reader = { store, query, .effort = EFFORT_CHEAP };
	TABLE_MARK_ESTIMATED(table, path_find(store, query, &steps, table),
			     AT(stretch.duration_ns));
	VEC_EACH(step, &steps)
		if (!query_is_cancelled(query) && table_has_room(table, query->limit))
			add_row(&reader, step, table);
}

const struct view view_critical_path = {
	"critical_path", "The chain of threads that the end of the range waited for, in time order",
	FILTER_TASKS, LANETOP_ROLE_STATE, .run = run
};
