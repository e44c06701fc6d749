/* What each thread waited for, by call site. */
#include "query/waiting.h"
#include "views/waits/wait_totals.h"

/* Objects go by name here, so that the many locks of one kind of structure make one row. */
static bool add_wait(void *ledger, const struct wait *wait)
{
	const struct row *row = wait->row;
	const uint64_t group[] = { wait->track->def.id, row->label, row->label ? 0 : row->address };
	int64_t ns = wait->to_ns - wait->from_ns;
	return ledger_add(
		ledger, &(struct charge){ .group = hash_bytes(0, group, sizeof(group)),
					  .thread = wait->track->task,
					  .tid = wait->track->task->def.tid,
					  .kind = wait->track->name,
					  .label = row->label,
					  .stack = row->stack,
					  .address = row->address,
					  .ns = ns,
					  .count = 1,
					  .max_ns = ns,
					  .late_ns = row->flags & ROW_LATE_LABEL ? ns : 0,
					  .borrowed_ns = row->flags & ROW_BORROWED &&
									 !wait->track->def.estimated
								 ? ns
								 : 0 });
}

static void put_object(const struct ledger *ledger, const struct charge *charge,
		       struct table *table)
{
	if (charge->late_ns < charge->ns) {
		ledger_put_object(ledger, charge, table);
		return;
	}
	struct buffer doubted = { 0 };
	buffer_printf(&doubted, "%s (?)", store_string(ledger->frames.store, charge->label));
	table_put_text(table, buffer_text(&doubted));
	buffer_free(&doubted);
	table_note(table, "A name with (?) was not read during its waits, and may be that of "
			  "another file with the same descriptor; lower locks.poll.");
}

int waits_tabulate(const struct store *store, const struct query *query, unsigned kinds,
		   struct table *table)
{
	static const struct column columns[] = {
		TASK_COLUMNS,
		{ "kind", COLUMN_TEXT, 0 },
		{ "object", COLUMN_TEXT, COLUMN_WIDE },
		{ "site", COLUMN_TEXT, COLUMN_WIDE },
		{ "wait_ns", COLUMN_DURATION, 0 },
		{ "waits", COLUMN_INTEGER, 0 },
		{ "max_wait_ns", COLUMN_DURATION, 0 },
		{ "address", COLUMN_TEXT, COLUMN_FOR_SCRIPTS },
		STACK_COLUMNS,
	};
	table_add_columns(table, columns, COUNT_OF(columns));
	waits_mark_figures(store, query, table);
	struct ledger ledger = { .frames = { store, query, EFFORT_CHEAP } };
	bool whole = waits_visit(store, query, kinds, add_wait, &ledger) && ledger_by_site(&ledger);
	VEC_EACH(charge, &ledger.charges) {
		if (!whole || !table_has_room(table, query->limit))
			continue;
		query_put_task(table, charge->thread);
		table_put_text(table, charge->kind);
		put_object(&ledger, charge, table);
		ledger_put_site(&ledger, charge, table);
		table_put_integer(table, charge->ns);
		table_put_integer(table, charge->count);
		table_put_integer(table, charge->max_ns);
		ledger_put_address(charge, table);
		ledger_put_stack(&ledger, charge, table);
	}
	ledger_note_borrowed(&ledger, table);
	ledger_free(&ledger);
	return whole ? 0 : -ENOMEM;
}

static int run(const struct store *store, const struct query *query, struct table *table)
{
	return waits_tabulate(store, query, WAITS_ALL, table);
}

const struct view view_waits = { "waits", "What each thread waited for, and where",
				 FILTER_TASKS | FILTER_CODE | FILTER_OBJECTS, LANETOP_ROLE_WAIT,
				 run };
