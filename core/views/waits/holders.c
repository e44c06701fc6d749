/* Who held each lock while others waited, and where they unlocked it. */
#include "query/waiting.h"
#include "views/waits/blame.h"

static int run(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		{ "pid", COLUMN_INTEGER, 0 },
		{ "object", COLUMN_TEXT, COLUMN_WIDE },
		{ "tid", COLUMN_INTEGER, 0 },
		{ "comm", COLUMN_TEXT, 0 },
		{ "site", COLUMN_TEXT, COLUMN_WIDE },
		{ "blamed_ns", COLUMN_DURATION, 0 },
		{ "share_pct", COLUMN_PERCENT, 0 },
		{ "address", COLUMN_TEXT, COLUMN_FOR_SCRIPTS },
		STACK_COLUMNS,
	};
	table_add_columns(table, columns, COUNT_OF(columns));
	struct blame blame;
	int err = blame_gather(store, query, &blame);
	if (waits_are_estimated(store, query, table) || blame.estimated) {
		table_mark_estimated(table, "blamed_ns");
		table_mark_estimated(table, "share_pct");
	}
	VEC_EACH(charge, &blame.ledger.charges) {
		if (err || !table_has_room(table, query->limit))
			continue;
		table_put_integer(table, charge->process->def.pid);
		ledger_put_object(&blame.ledger, charge, table);
		table_put_integer(table, charge->tid);
		table_put_text(table, charge->thread ? charge->thread->def.name : NULL);
		ledger_put_site(&blame.ledger, charge, table);
		table_put_integer(table, charge->ns);
		table_put_real(table, 100 * (double)charge->ns /
					      (double)map_number(&blame.waited, charge->lock));
		ledger_put_address(charge, table);
		ledger_put_stack(&blame.ledger, charge, table);
	}
	ledger_note_borrowed(&blame.ledger, table);
	if (blame.waited_ns - blame.blamed_ns > blame.waited_ns / 10)
		table_note(table,
			   "%s of %s of waiting is blamed on nobody: the lock was being handed "
			   "over, or its holder was not seen.",
			   format_duration(blame.waited_ns - blame.blamed_ns).text,
			   format_duration(blame.waited_ns).text);
	blame_free(&blame);
	return err;
}

const struct view view_holders = {
	"holders", "Who held each lock while others waited, and where they unlocked",
	FILTER_TASKS | FILTER_CODE | FILTER_OBJECTS, ROLES_OF_WAITS, run
};
