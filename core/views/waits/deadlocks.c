/* The view deadlocks: the threads that wait for each other in a cycle, one cycle after another. */
#include "query/tracks.h"
#include "views/waits/wait_totals.h"

#define ROW struct wait_row

static const struct column columns[] = {
	COLUMN(cycle, INTEGER),
	TASK_COLUMNS,
	COLUMN(kind, TEXT, COLUMN_KEY),
	COLUMN(object, TEXT, COLUMN_KEY),
	COLUMN(holder_tid, INTEGER, COLUMN_FOR_SCRIPTS | COLUMN_REFERENCE),
	COLUMN(holder, TEXT),
	COLUMN(start_ns, MOMENT),
	COLUMN(wait_ns, DURATION),
	COLUMN(site, TEXT, COLUMN_KEY | COLUMN_FOR_SCRIPTS),
	COLUMN(line, TEXT, COLUMN_KEY | COLUMN_FOR_SCRIPTS),
	COLUMN(stack, TEXT, COLUMN_WIDE),
};

struct member {
	struct wait wait; /* Its row is set to NULL once the member is in the table. */
	int64_t ns;
};

struct deadlocked {
	struct map by_tid; /* 1 + the index of the thread's latest member */
	VEC(struct member) members;
};

static struct member *member_with(const struct deadlocked *all, int32_t tid)
{
	size_t found = map_number(&all->by_tid, (uint32_t)tid);
	return found && all->members.items ? &all->members.items[found - 1] : NULL;
}

/* A signal handler, a stop or a pause splits the wait, but the deadlock is still the same one. */
static bool add_wait(void *user, const struct wait *wait)
{
	struct deadlocked *all = user;
	int32_t tid = wait->track->task->def.tid;
	if (!(wait->row->flags & ROW_DEADLOCKED) || wait->is_stand_in)
		return true;
	struct member *member = member_with(all, tid);
	if (member && member->wait.track == wait->track &&
	    member->wait.row->address == wait->row->address) {
		member->ns += wait->to_ns - wait->from_ns;
		return true;
	}
	return VEC_PUSH(&all->members, (struct member){ *wait, wait->to_ns - wait->from_ns }) &&
	       map_set_number(&all->by_tid, (uint32_t)tid, all->members.count);
}

static void add_member(struct wait_totals *totals, int64_t cycle, const struct member *member,
		       struct table *table)
{
	const struct wait *wait = &member->wait;
	const struct task *holder =
		thread_last_with(totals->reader.store, wait->row->tid, wait->row->time_ns);
	struct wait_total total = wait_total_of(wait);
	total.thread = wait->track->task;
	total.ns = member->ns;
	if (stack_read(&totals->reader, wait->row->stack)) {
		total.stack = wait->row->stack;
		total.site = *stack_call_site(&totals->reader);
	}
	ROW row = wait_totals_row(totals, &total, table);
	row.cycle = cycle;
	row.start_ns = wait->from_ns;
	row.holder_tid = wait->row->tid;
	row.holder = holder ? holder->def.name : NULL;
	row.is_join = strcmp(total.kind, "join") == 0;
	table_add_row(table, &row);
}

static void run(const struct store *store, const struct query *query, struct table *table)
{
	TABLE_ADD_COLUMNS(table, columns);
	wait_table_mark_figures(store, query, table);
	/* A cycle is listed whole if any of its threads is chosen. */
	struct query everyone = *query;
	everyone.filter = (struct filter){ 0 };
	SCOPED(wait_totals_free)
	struct wait_totals totals = { .reader = { store, &everyone, .effort = EFFORT_CHEAP } };
	struct deadlocked all = { 0 };
	table->failed |= !waits_visit(store, &everyone, WAITS_ALL, add_wait, &all);
	int64_t cycles = 0;
	VEC_EACH(first, &all.members) {
		if (!first->wait.row || !query_has_track(query, first->wait.track))
			continue;
		cycles++;
		for (struct member *member = first; member && member->wait.row;) {
			struct member *next = member_with(&all, member->wait.row->tid);
			add_member(&totals, cycles, member, table);
			member->wait.row = NULL;
			member = next;
		}
	}
	map_free(&all.by_tid);
	VEC_FREE(&all.members);
}

const struct view view_deadlocks = {
	"deadlocks", "Threads that wait for each other in a cycle, with their stacks", FILTER_TASKS,
	ROLES_OF_WAITS, .run = run
};
