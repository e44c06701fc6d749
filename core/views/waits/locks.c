/* The mutexes and read-write locks that threads had to wait for. */
#include <math.h>

#include "query/waiting.h"
#include "views/waits/blame.h"

static bool add_wait(void *user, const struct wait *wait)
{
	struct ledger *ledger = user;
	const struct task *process = wait->track->task->process;
	uint64_t lock =
		lock_identity(ledger->frames.store, process, wait->row->address, wait->from_ns);
	int64_t ns = wait->to_ns - wait->from_ns;
	return ledger_add(ledger, &(struct charge){ lock, lock, process, .kind = wait->track->name,
						    .label = wait->row->label,
						    .address = wait->row->address, .ns = ns,
						    .count = 1, .max_ns = ns });
}

static void put_lock(const struct ledger *ledger, const struct charge *lock,
		     const struct blame *blame, const struct charge *holder, struct table *table)
{
	table_put_integer(table, lock->process->def.pid);
	ledger_put_object(ledger, lock, table);
	ledger_put_address(lock, table);
	table_put_text(table, lock->kind);
	table_put_integer(table, lock->ns);
	table_put_integer(table, lock->count);
	table_put_integer(table, lock->max_ns);
	table_put_if(table, holder, holder ? holder->tid : 0);
	table_put_text(table, holder && holder->thread ? holder->thread->def.name : NULL);
	table_put_real(table, holder ? 100 * (double)holder->ns /
					       (double)map_number(&blame->waited, lock->lock)
				     : NAN);
	ledger_put_site(&blame->ledger, holder ? holder : &(struct charge){ 0 }, table);
}

static int run(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		{ "pid", COLUMN_INTEGER, 0 },
		{ "object", COLUMN_TEXT, COLUMN_WIDE },
		{ "address", COLUMN_TEXT, 0 },
		{ "kind", COLUMN_TEXT, 0 },
		{ "wait_ns", COLUMN_DURATION, 0 },
		{ "waits", COLUMN_INTEGER, 0 },
		{ "max_wait_ns", COLUMN_DURATION, 0 },
		{ "holder_tid", COLUMN_INTEGER, COLUMN_FOR_SCRIPTS },
		{ "holder", COLUMN_TEXT, 0 },
		{ "holder_pct", COLUMN_PERCENT, 0 },
		{ "holder_site", COLUMN_TEXT, COLUMN_FOR_SCRIPTS },
	};
	table_add_columns(table, columns, COUNT_OF(columns));
	waits_mark_figures(store, query, table);
	/* The filter on threads chooses waiters here, whoever kept them waiting. */
	struct query any_holder = *query;
	any_holder.filter = (struct filter){ .objects = query->filter.objects };
	struct ledger ledger = { .frames = { store, &any_holder, EFFORT_NONE } };
	struct map worst = { 0 };
	struct blame blame;
	bool whole = blame_gather(store, &any_holder, &blame) == 0 &&
		     waits_visit(store, query, WAITS_LOCK, add_wait, &ledger) &&
		     ledger_by_site(&ledger);
	for (size_t i = blame.ledger.charges.count; whole && i--;)
		whole = map_set_pointer(&worst, blame.ledger.charges.items[i].lock,
					&blame.ledger.charges.items[i]);
	if (blame.estimated)
		table_mark_estimated(table, "holder_pct");
	VEC_EACH(lock, &ledger.charges)
		if (whole && table_has_room(table, query->limit))
			put_lock(&ledger, lock, &blame, map_pointer(&worst, lock->lock), table);
	map_free(&worst);
	blame_free(&blame);
	ledger_free(&ledger);
	return whole ? 0 : -ENOMEM;
}

const struct view view_locks = { "locks",
				 "The locks that threads waited for, each with its worst holder",
				 FILTER_TASKS | FILTER_OBJECTS, ROLES_OF_WAITS, run };
