#include "views/latency/stalls.h"

#include "query/tracks.h"
#include "query/waiting.h"
#include "views/latency/stall_search.h"

#define ROW struct stall_row

static int by_length(const void *left, const void *right)
{
	const struct stall *a = left;
	const struct stall *b = right;
	int order = ORDER(b->to_ns - b->from_ns, a->to_ns - a->from_ns);
	return order ? order : ORDER(a->from_ns, b->from_ns);
}

static void run(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		STRETCH_TASK_COLUMNS,  STRETCH_TIME_COLUMNS,  COLUMN(usual_ns, DURATION),
		STRETCH_STATE_COLUMNS, STRETCH_CAUSE_COLUMNS,
	};
	TABLE_ADD_COLUMNS(table, columns);
	SCOPED_VEC stall_list stalls = { 0 };
	SCOPED(stack_reader_free)
	struct stack_reader reader = { store, query, .effort = EFFORT_CHEAP };
	table->failed |= !stalls_find(store, query, &stalls);
	VEC_SORT(&stalls, by_length);
	VEC_EACH(stall, &stalls) {
		ROW row = { stretch_cells_of(stall->thread, stall->from_ns,
					     stall->to_ns - stall->from_ns),
			    known_if(stall->usual_ns, stall->usual_ns), stall->polls };
		if (!table_has_room(table, query->limit))
			continue;
		stretch_explain(&row.stretch, &reader, table);
		table_add_row(table, &row);
		if (stall->to_ns == store->end_ns)
			table_note(table,
				   "A loop had not come back to its poll when the data ends.");
		if (!stall->is_traced && row.stretch.running_ns > row.stretch.duration_ns / 2)
			table_note(table, "A poll that does not sleep is seen only in samples, so "
					  "a busy stall could be several rounds in one function; "
					  "--plugins +syscalls sees every poll.");
	}
	if (!track_of_run(store, LANETOP_ROLE_SYSCALL))
		TABLE_MARK_ESTIMATED(table, waits_are_estimated(store, query, table),
				     AT(stretch.duration_ns), AT(usual_ns));
}

const struct view view_stalls = { "stalls",
				  "Each time that an event loop stayed away from its poll for long",
				  FILTER_TASKS, LANETOP_ROLE_WAIT "," LANETOP_ROLE_SYSCALL,
				  .run = run };
