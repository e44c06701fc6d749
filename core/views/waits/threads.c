/* How long each thread was in each state. */
#include "query/waiting.h"
#include "views/waits/wait_totals.h"

static const struct column columns[] = {
	TASK_COLUMNS,
	{ "running_ns", COLUMN_DURATION, 0 },
	{ "runnable_ns", COLUMN_DURATION, 0 },
	{ "sleeping_ns", COLUMN_DURATION, 0 },
	{ "blocked_ns", COLUMN_DURATION, 0 },
	{ "switches", COLUMN_INTEGER, 0 },
	{ "unknown_ns", COLUMN_DURATION, 0 },
	{ "lock_wait_ns", COLUMN_DURATION, 0 },
	{ "io_wait_ns", COLUMN_DURATION, 0 },
	{ "waited_most_on", COLUMN_TEXT, COLUMN_FOR_SCRIPTS },
};
#define FIRST_STATE_COLUMN 3

static void put_thread(const struct query *query, const struct task *thread, bool lost,
		       struct table *table)
{
	const struct track *track = task_track(thread, LANETOP_ROLE_STATE);
	struct totals totals = track ? series_totals(&track->series, query->from_ns, query->to_ns)
				     : (struct totals){ 0 };
	uint32_t estimated = track ? track->def.estimated : 0;
	int64_t known_ns = totals_known_ns(&totals);
	int64_t alive_ns =
		MIN(thread->def.end_ns, query->to_ns) - MAX(thread->def.start_ns, query->from_ns);

	query_put_task(table, thread);
	for (int state = STATE_RUNNING; state <= STATE_BLOCKED; state++) {
		table_put_if(table, known_ns > 0, totals.ns[state]);
		if (lost || estimated >> state & 1)
			table_mark_estimated(
				table, columns[FIRST_STATE_COLUMN + state - STATE_RUNNING].name);
	}
	table_put_if(table, known_ns > 0 && !(estimated >> STATE_RUNNING & 1),
		     totals.count[STATE_RUNNING]);
	table_put_integer(table, MAX(alive_ns - known_ns, 0));
}

static bool add_wait(void *ledger, const struct wait *wait)
{
	const struct row *row = wait->row;
	return ledger_add(
		ledger, &(struct charge){ .group = pair_key(wait->track->task->def.id, row->label),
					  .thread = wait->track->task,
					  .label = row->label,
					  .address = row->address,
					  .ns = wait->to_ns - wait->from_ns });
}

/* By thread, the lock or the object of I/O that it waited for the longest. */
static bool find_worst(const struct query *query, struct ledger *ledger, struct map *worst)
{
	bool whole =
		waits_visit(ledger->frames.store, query, WAITS_LOCK | WAITS_IO, add_wait, ledger) &&
		ledger_by_site(ledger);
	for (size_t i = ledger->charges.count; whole && i--;)
		whole = map_set_pointer(worst, ledger->charges.items[i].thread->def.id,
					&ledger->charges.items[i]);
	return whole;
}

static int run(const struct store *store, const struct query *query, struct table *table)
{
	table_add_columns(table, columns, COUNT_OF(columns));
	bool lost = states_were_lost(store, query, table);
	if (lost)
		table_mark_estimated(table, "switches");
	if (waits_are_estimated(store, query, NULL)) {
		table_mark_estimated(table, "lock_wait_ns");
		table_mark_estimated(table, "io_wait_ns");
	}
	bool has_waits = waits_marker_of_kinds(store);
	struct query of_threads = query_of_threads(query);
	struct ledger ledger = { .frames = { store, &of_threads, EFFORT_NONE } };
	struct map worst = { 0 };
	bool whole = find_worst(&of_threads, &ledger, &worst);
	VEC_EACH(task, &store->tasks) {
		if (!task_is_thread(*task) || !query_has_task(query, *task))
			continue;
		const struct charge *charge = map_pointer(&worst, (*task)->def.id);
		put_thread(query, *task, lost, table);
		table_put_if(table, has_waits, waits_total_ns(query, *task, WAITS_LOCK));
		table_put_if(table, has_waits, waits_total_ns(query, *task, WAITS_IO));
		ledger_put_object(&ledger, charge ? charge : &(struct charge){ 0 }, table);
	}
	table_sort(table, FIRST_STATE_COLUMN, true);
	map_free(&worst);
	ledger_free(&ledger);
	return whole ? 0 : -ENOMEM;
}

const struct view view_threads = { "threads",
				   "Each thread's time running, runnable, sleeping and blocked",
				   FILTER_TASKS, LANETOP_ROLE_STATE "," LANETOP_ROLE_WAIT, run };
