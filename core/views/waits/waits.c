#include "views/waits/waits.h"

#include "views/waits/wait_totals.h"

#define ROW struct wait_row

/* Objects are grouped by name, so that the many locks of one kind of structure make one row. */
static bool add_wait(void *totals, const struct wait *wait)
{
	const struct row *row = wait->row;
	const struct track *track = wait->track;
	const uint64_t group[] = { track->def.id, row->label, row->label ? 0 : row->address };
	struct wait_total total = wait_total_of(wait);
	total.group = hash_bytes(0, group, sizeof(group));
	total.thread = track->task;
	total.tid = track->task->def.tid;
	total.stack = row->stack;
	total.late_ns = row->flags & ROW_LATE_LABEL ? total.ns : 0;
	total.borrowed_ns = row->flags & ROW_BORROWED && !track->def.estimated ? total.ns : 0;
	return wait_totals_add(totals, &total);
}

void waits_add_rows(const struct store *store, const struct query *query, unsigned kinds,
		    struct table *table)
{
	SCOPED(wait_totals_free)
	struct wait_totals totals = { .reader = { store, query, .effort = EFFORT_CHEAP } };
	table->failed |= !waits_visit(store, query, kinds, add_wait, &totals) ||
			 !wait_totals_by_site(&totals);
	int64_t all_ns = 0;
	VEC_EACH(total, &totals.list)
		all_ns += total->ns;
	VEC_EACH(total, &totals.list) {
		if (table->failed || !table_has_room(table, query->limit))
			continue;
		ROW row = wait_totals_row(&totals, total, table);
		row.relation = "waiter";
		row.share_pct = 100 * (double)total->ns / (double)all_ns;
		if (total->late_ns >= total->ns) {
			row.object = arena_printf(&table->memory, "%s (?)",
						  store_string(store, total->label));
			table_note(table,
				   "A name with (?) was not read during its waits, and may be that "
				   "of another file with the same descriptor; lower locks.poll.");
		}
		table_add_row(table, &row);
	}
	wait_totals_note_borrowed(&totals, table);
}

void waits_tabulate(const struct store *store, const struct query *query, unsigned kinds,
		    struct table *table)
{
	static const struct column columns[] = {
		TASK_COLUMNS,
		COLUMN(kind, TEXT, COLUMN_KEY),
		COLUMN(object, TEXT, COLUMN_KEY | COLUMN_WIDE),
		COLUMN(site, TEXT, COLUMN_KEY | COLUMN_WIDE),
		WAIT_COLUMNS,
		STACK_COLUMNS,
	};
	TABLE_ADD_COLUMNS(table, columns);
	wait_table_mark_figures(store, query, table);
	waits_add_rows(store, query, kinds, table);
}

static void run(const struct store *store, const struct query *query, struct table *table)
{
	waits_tabulate(store, query, WAITS_ALL, table);
}

const struct view view_waits = { "waits", "What each thread waited for, and where",
				 FILTER_TASKS | FILTER_CODE | FILTER_OBJECTS, LANETOP_ROLE_WAIT,
				 .run = run };
