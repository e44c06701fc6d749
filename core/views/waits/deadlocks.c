/* The threads that wait for each other in a cycle, cycle by cycle. */
#include "query/waiting.h"
#include "views/waits/wait_totals.h"

struct member {
	struct wait wait;
	int64_t ns;
};

struct stuck {
	struct map by_tid; /* 1 + index */
	VEC(struct member) members;
};

/* A signal handler, a stop or a pause splits the wait, and the deadlock is still the same. */
static bool add_wait(void *user, const struct wait *wait)
{
	struct stuck *stuck = user;
	uint32_t tid = (uint32_t)wait->track->task->def.tid;
	if (!(wait->row->flags & ROW_DEADLOCKED))
		return true;
	if (!VEC_RESERVE(&stuck->members, 1) || !stuck->members.items)
		return false;
	size_t known = map_number(&stuck->by_tid, tid);
	struct member *member = known ? &stuck->members.items[known - 1] : NULL;
	if (member && member->wait.track == wait->track &&
	    member->wait.row->address == wait->row->address) {
		member->ns += wait->to_ns - wait->from_ns;
		return true;
	}
	stuck->members.items[stuck->members.count++] =
		(struct member){ *wait, wait->to_ns - wait->from_ns };
	return map_set_number(&stuck->by_tid, tid, stuck->members.count);
}

static void put_member(struct ledger *ledger, int64_t cycle, const struct member *member,
		       struct table *table)
{
	const struct wait *wait = &member->wait;
	const struct row *row = wait->row;
	const struct task *holder = thread_last_with(ledger->frames.store, row->tid, row->time_ns);
	struct charge charge = { .label = row->label,
				 .stack = row->stack,
				 .address = row->address };
	if (frames_expand(&ledger->frames, row->stack))
		charge.site = frames_own_site(&ledger->frames);
	else
		charge.stack = 0;
	table_put_integer(table, cycle);
	query_put_task(table, wait->track->task);
	table_put_text(table, wait->track->name);
	ledger_put_object(ledger, &charge, table);
	table_put_integer(table, row->tid);
	table_put_text(table, holder ? holder->def.name : NULL);
	table_put_integer(table, wait->from_ns);
	table_put_integer(table, member->ns);
	ledger_put_site(ledger, &charge, table);
	ledger_put_stack(ledger, &charge, table);
}

static int run(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		{ "cycle", COLUMN_INTEGER, 0 },
		TASK_COLUMNS,
		{ "kind", COLUMN_TEXT, 0 },
		{ "object", COLUMN_TEXT, 0 },
		{ "holder_tid", COLUMN_INTEGER, COLUMN_FOR_SCRIPTS },
		{ "holder", COLUMN_TEXT, 0 },
		{ "start_ns", COLUMN_MOMENT, 0 },
		{ "wait_ns", COLUMN_DURATION, 0 },
		{ "site", COLUMN_TEXT, COLUMN_FOR_SCRIPTS },
		{ "line", COLUMN_TEXT, COLUMN_FOR_SCRIPTS },
		{ "stack", COLUMN_TEXT, COLUMN_WIDE },
	};
	table_add_columns(table, columns, COUNT_OF(columns));
	waits_mark_figures(store, query, table);
	/* One chosen thread brings its whole cycle. */
	struct query everyone = *query;
	everyone.filter = (struct filter){ 0 };
	struct ledger ledger = { .frames = { store, &everyone, EFFORT_CHEAP } };
	struct stuck stuck = { 0 };
	bool whole = waits_visit(store, &everyone, WAITS_ALL, add_wait, &stuck);
	int64_t cycles = 0;
	VEC_EACH(first, &stuck.members) {
		if (!whole || !first->wait.row || !query_has_track(query, first->wait.track))
			continue;
		cycles++;
		for (struct member *member = first; member && member->wait.row;) {
			size_t next = map_number(&stuck.by_tid, (uint32_t)member->wait.row->tid);
			put_member(&ledger, cycles, member, table);
			member->wait.row = NULL;
			member = next ? &stuck.members.items[next - 1] : NULL;
		}
	}
	map_free(&stuck.by_tid);
	VEC_FREE(&stuck.members);
	ledger_free(&ledger);
	return whole ? 0 : -ENOMEM;
}

const struct view view_deadlocks = {
	"deadlocks", "Threads that wait for each other in a cycle, with their stacks", FILTER_TASKS,
	ROLES_OF_WAITS, run
};
