/* The threads that wait for each other in a cycle, cycle by cycle. */
#include "query/ledger.h"
#include "query/waiting.h"

struct stuck {
	struct map by_tid; /* 1 + index; the latest wait of each */
	VEC(struct wait) waits;
};

static bool add_wait(void *user, const struct wait *wait)
{
	struct stuck *stuck = user;
	return !(wait->row->flags & ROW_DEADLOCKED) ||
	       (VEC_PUSH(&stuck->waits, *wait) &&
		map_set_number(&stuck->by_tid, (uint32_t)wait->track->task->def.tid,
			       stuck->waits.count));
}

static void put_wait(struct ledger *ledger, int64_t cycle, const struct wait *wait,
		     struct table *table)
{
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
	table_put_integer(table, wait->to_ns - wait->from_ns);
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
	VEC_EACH(first, &stuck.waits) {
		if (!whole || !first->row || !query_has_track(query, first->track))
			continue;
		cycles++;
		for (struct wait *wait = first; wait && wait->row;) {
			size_t next = map_number(&stuck.by_tid, (uint32_t)wait->row->tid);
			put_wait(&ledger, cycles, wait, table);
			wait->row = NULL;
			wait = next ? &stuck.waits.items[next - 1] : NULL;
		}
	}
	map_free(&stuck.by_tid);
	VEC_FREE(&stuck.waits);
	ledger_free(&ledger);
	return whole ? 0 : -ENOMEM;
}

const struct view view_deadlocks = {
	"deadlocks", "Threads that wait for each other in a cycle, with their stacks", FILTER_TASKS,
	ROLES_OF_WAITS, run
};
