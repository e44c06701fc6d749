#include "views/latency/syscalls.h"

#include "query/losses.h"
#include "query/stacks/system_call.h"
#include "query/tracks.h"
#include "query/waiting.h"

#define ROW struct syscall_row

struct group {
	struct distribution distribution;
	int64_t errors;
	struct instance with_stack; /* the longest call that has a stack */
};

struct grouping {
	struct stack_reader reader;
	bool by_object, by_site;
	struct map sites; /* by stack: the id of its call site */
	GROUPS(struct group) groups;
	int64_t borrowed, calls;
};

static struct task_cells cells_for_keys(const struct sort_keys *sort, const struct task *task)
{
	struct task_cells cells = task_cells(task);
	bool by_thread = sort_keys_have(sort, KEY_TID);
	cells.pid = known_if(by_thread || sort_keys_have(sort, KEY_PID), cells.pid);
	cells.tid = known_if(by_thread, cells.tid);
	cells.comm = by_thread || sort_keys_have(sort, KEY_COMM) ? cells.comm
		     : cells.pid != UNKNOWN                      ? task->process->def.name
								 : NULL;
	return cells;
}

static uint64_t site_of(struct grouping *grouping, uint32_t stack)
{
	struct stack_reader *reader = &grouping->reader;
	struct map_slot *slot = stack ? map_insert(&grouping->sites, stack) : NULL;
	if (slot && !slot->number && stack_read(reader, stack))
		slot->number = function_of(reader, *stack_call_site(reader))->symbol_id;
	return slot ? slot->number : 0;
}

static uint64_t key_of(struct grouping *grouping, const struct instance *call)
{
	const struct query *query = grouping->reader.query;
	uint64_t key = instance_key(call);
	if (sort_keys_have_task(&query->sort)) {
		struct task_cells task = cells_for_keys(&query->sort, call->task);
		key = hash_text(
			hash_number(hash_number(key, (uint64_t)task.pid), (uint64_t)task.tid),
			text_or_empty(task.comm));
	}
	if (grouping->by_object) {
		const struct row *object = instance_object_row(call);
		key = hash_number(key, object ? pair_key(object->label, 0) : call->row->address);
	}
	return grouping->by_site ? hash_number(key, site_of(grouping, instance_stack(call))) : key;
}

static bool add_call(void *user, const struct instance *call)
{
	struct grouping *grouping = user;
	const struct filter *filter = &grouping->reader.query->filter;
	const struct row *object = filter->wait_objects ? instance_object_row(call) : NULL;
	if (filter->wait_objects &&
	    !(object && filter_has_object(filter, grouping->reader.store, object)))
		return true;
	struct group *group =
		GROUP_FOR(&grouping->groups, key_of(grouping, call), (struct group){ .errors = 0 });
	if (!group)
		return false;
	group->errors += call->row->value > 0;
	if (call->duration_ns >= group->with_stack.duration_ns && instance_stack(call))
		group->with_stack = *call;
	grouping->calls++;
	grouping->borrowed += (call->row->flags & ROW_BORROWED) != 0;
	return distribution_add(&group->distribution, call);
}

static void add_row(struct grouping *grouping, struct group *group, struct table *table)
{
	struct stack_reader *reader = &grouping->reader;
	const struct instance *longest = &group->distribution.longest;
	struct label room;
	ROW row = { stretch_cells_of(longest->task, longest->start_ns, longest->duration_ns),
		    longest->name, group->errors,
		    .times = distribution_finish(&group->distribution) };
	row.stretch.task = cells_for_keys(&reader->query->sort, longest->task);
	row.stretch.object =
		grouping->by_object ? instance_object(reader->store, longest, &room) : NULL;
	if (grouping->by_site && group->with_stack.row) {
		stretch_set_stack(&row.stretch, reader, instance_stack(&group->with_stack), table);
		row.stretch.function =
			table->failed ? NULL
				      : function_of(reader, *stack_call_site(reader))->symbol;
	}
	table_add_row(table, &row);
}

static void count_calls(const struct store *store, const struct query *query, struct table *table)
{
	struct query of_calls = *query;
	of_calls.of = (struct instance_choice){
		INSTANCES_SYSCALLS, query->of.kind == INSTANCES_SYSCALLS ? query->of.name : NULL
	};
	struct grouping grouping = { { store, &of_calls, .effort = EFFORT_CHEAP },
				     sort_keys_have(&query->sort, KEY_OBJECT),
				     .by_site = sort_keys_have(&query->sort, KEY_SITE) };
	table->failed |= !instances_visit(store, &of_calls, add_call, &grouping);
	VEC_EACH(group, &grouping.groups)
		add_row(&grouping, group, table);
	bool has_borrowed_sites = grouping.by_site && grouping.borrowed * 10 > grouping.calls;
	if (has_borrowed_sites)
		table_note(table,
			   "%.0f%% of the calls came too fast for stacks, so they have the call "
			   "site of an earlier, similar call, or none; raise syscalls.stacks.",
			   100 * (double)grouping.borrowed / (double)grouping.calls);
	TABLE_MARK_ESTIMATED(
		table, has_borrowed_sites || query_lost_events(store, query, LANETOP_ROLE_SYSCALL),
		AT_TIME_CELLS, AT(errors));
	stack_reader_free(&grouping.reader);
	map_free(&grouping.sites);
	GROUPS_FREE(&grouping.groups);
}

struct estimate {
	struct stack_reader reader;
	GROUPS(ROW) rows;
};

static bool add_stack(void *user, const struct weighed_stack *weighed)
{
	struct estimate *estimate = user;
	struct stack_reader *reader = &estimate->reader;
	const struct named_frame *call =
		weighed->wait || stack_is_in_system_call(reader) ? stack_system_call(reader) : NULL;
	if (!call)
		return true;
	ROW empty = { stretch_cells_of(NULL, UNKNOWN, UNKNOWN),
		      function_of(reader, *call)->symbol,
		      UNKNOWN,
		      { UNKNOWN, 0, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN } };
	ROW *row = GROUP_FOR(&estimate->rows, call->function, empty);
	if (row)
		row->times.total_ns += llround(weighed->weight);
	return row != NULL;
}

static void estimate_from_stacks(const struct store *store, const struct query *query,
				 struct table *table)
{
	struct query both = query_of_threads(query);
	both.event = waits_source(store) ? EVENT_BOTH : NULL;
	struct estimate estimate = { .reader = { store, &both, .effort = EFFORT_NONE } };
	table->failed |=
		!stack_reader_walk(&estimate.reader, WALK_PLAIN_WAITS, add_stack, &estimate);
	VEC_EACH(row, &estimate.rows)
		if (estimate.reader.profile.is_clock)
			table_add_row(table, row);
	table->unmeasured = !table->row_count;
	table_mark_estimated(table, true, (const size_t[]){ AT(times.total_ns), SIZE_MAX });
	table_note(table, "System calls were not traced, which needs root and --plugins +syscalls. "
			  "These times are estimated from waits, and from samples in the kernel if "
			  "there are any, and the names are those of the C library's functions.");
	stack_reader_free(&estimate.reader);
	GROUPS_FREE(&estimate.rows);
}

/* Text leaves out the columns that the rows are not split by. */
static void add_columns(const struct sort_keys *sort, struct table *table)
{
	unsigned of_tasks =
		sort_keys_have_task(sort) ? COLUMN_KEY : COLUMN_KEY | COLUMN_FOR_SCRIPTS;
	const struct column columns[] = {
		COLUMN(name, TEXT, COLUMN_KEY),
		NAMED_COLUMN("calls", times.calls, INTEGER),
		COLUMN(errors, INTEGER),
		TIME_CELL_COLUMNS,
		NAMED_COLUMN("pid", stretch.task.pid, INTEGER, of_tasks | COLUMN_TASK_ID),
		NAMED_COLUMN("tid", stretch.task.tid, INTEGER, of_tasks | COLUMN_TASK_ID),
		NAMED_COLUMN("comm", stretch.task.comm, TEXT, of_tasks),
		NAMED_COLUMN("site", stretch.function, TEXT,
			     COLUMN_KEY | (sort_keys_have(sort, KEY_SITE) ? COLUMN_WIDE
									  : COLUMN_FOR_SCRIPTS)),
		STRETCH_COLUMN(object, TEXT,
			       COLUMN_KEY |
				       (sort_keys_have(sort, KEY_OBJECT) ? COLUMN_WIDE
									 : COLUMN_FOR_SCRIPTS)),
		STRETCH_COLUMN(stack, TEXT, COLUMN_FOR_SCRIPTS),
	};
	TABLE_ADD_COLUMNS(table, columns);
}

static void run(const struct store *store, const struct query *query, struct table *table)
{
	add_columns(&query->sort, table);
	(track_of_run(store, LANETOP_ROLE_SYSCALL) ? count_calls
						   : estimate_from_stacks)(store, query, table);
	table_sort(table, AT(times.total_ns), true);
}

const struct view view_syscalls = {
	"syscalls", "The count, errors, total time and percentiles of each system call",
	FILTER_TASKS | FILTER_OBJECTS, LANETOP_ROLE_SYSCALL, .run = run
};
