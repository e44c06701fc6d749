#include "views/waits/waits.h"

#include "views/waits/wait_totals.h"

#define ROW struct wait_row

struct gathering {
	struct wait_totals totals;
	const struct purposes *purposes;
};

/* Objects are grouped by name, so that the many locks of one kind of structure make one row. */
static bool add_wait(void *user, const struct wait *wait)
{
	struct gathering *gathering = user;
	const struct row *row = wait->row;
	const struct track *track = wait->track;
	enum wait_purpose purpose = purpose_of(gathering->purposes, wait);
	struct wait_total total = wait_total_of(wait);
	struct untracked_lock lock = purpose == PURPOSE_LOCK
					     ? untracked_lock_of(gathering->purposes, wait)
					     : (struct untracked_lock){ 0 };
	const uint64_t group[] = { track->def.id, row->label, row->label ? 0 : row->address,
				   lock.id, purpose == PURPOSE_IDLE };
	total.group = hash_bytes(0, group, sizeof(group));
	total.thread = track->task;
	total.tid = track->task->def.tid;
	total.stack = row->stack;
	total.purpose = purpose;
	total.lock = lock;
	if (purpose != PURPOSE_IDLE)
		total.asleep_ns = wait_course(gathering->totals.reader.store, wait).asleep_ns;
	total.late_ns = row->flags & ROW_LATE_LABEL ? total.ns : 0;
	total.borrowed_ns = row->flags & ROW_BORROWED && !track->def.estimated ? total.ns : 0;
	return wait_totals_add(&gathering->totals, &total);
}

static struct sort_keys keys_of(const struct query *query)
{
	return sort_keys_among(&query->sort, KEYS_OF_WAITS);
}

static void add_row(struct wait_totals *totals, const struct wait_total *total, int64_t all_ns,
		    struct table *table)
{
	ROW row = wait_totals_row(totals, total, table);
	row.relation = "waiter";
	row.share_pct = 100 * (double)total->ns / (double)all_ns;
	if (total->late_ns >= total->ns && row.object) {
		row.object = arena_printf(&table->memory, "%s (?)", row.object);
		table_note(table, "A name with (?) was not read during its waits, and may be that "
				  "of another file with the same descriptor; lower locks.poll.");
	}
	table_add_row(table, &row);
}

void waits_add_rows(const struct store *store, const struct query *query,
		    const struct purposes *purposes, unsigned wanted, struct table *table)
{
	struct gathering gathering = { { .reader = { store, query, .effort = EFFORT_CHEAP } },
				       .purposes = purposes };
	struct wait_totals *totals = &gathering.totals;
	struct sort_keys keys = keys_of(query);
	/* The call sites depend on all the stacks, so the unwanted waits are dropped only
	 * afterwards. */
	table->failed |= !purposes || !waits_visit(store, query, WAITS_ALL, add_wait, &gathering) ||
			 !wait_totals_by_site(totals);
	VEC_KEEP_IF(total, &totals->list, total->purpose & wanted);
	table->failed |= keys.count && !wait_totals_by_keys(totals, &keys);
	int64_t all_ns = 0;
	VEC_EACH(total, &totals->list)
		all_ns += total->ns;
	for (int is_last = 0; is_last < 2; is_last++)
		VEC_EACH(total, &totals->list)
			if (!table->failed &&
			    is_last == (query->idle_last && total->purpose == PURPOSE_IDLE) &&
			    table_has_room(table, query->limit))
				add_row(totals, total, all_ns, table);
	wait_totals_note_borrowed(totals, table);
	wait_totals_free(totals);
}

/* Scripts get every column. People see only those that the rows are grouped by. */
static unsigned hidden_unless(const struct sort_keys *keys, enum sort_key key)
{
	return keys->count && !sort_keys_have(keys, key) ? COLUMN_FOR_SCRIPTS : 0;
}

void waits_tabulate(const struct store *store, const struct query *query,
		    const struct purposes *purposes, unsigned wanted, struct table *table)
{
	struct sort_keys keys = keys_of(query);
	const unsigned id = COLUMN_KEY | COLUMN_TASK_ID;
	const struct column columns[] = {
		NAMED_COLUMN("pid", task.pid, INTEGER, id | hidden_unless(&keys, KEY_PID)),
		NAMED_COLUMN("tid", task.tid, INTEGER, id | hidden_unless(&keys, KEY_TID)),
		NAMED_COLUMN("comm", task.comm, TEXT, COLUMN_KEY | hidden_unless(&keys, KEY_COMM)),
		COLUMN(kind, TEXT, COLUMN_KEY | hidden_unless(&keys, KEY_KIND)),
		COLUMN(object, TEXT, COLUMN_KEY | COLUMN_WIDE | hidden_unless(&keys, KEY_OBJECT)),
		COLUMN(site, TEXT, COLUMN_KEY | COLUMN_WIDE | hidden_unless(&keys, KEY_SITE)),
		WAIT_COLUMNS,
		STACK_COLUMNS,
		COLUMN(idle, BOOLEAN, COLUMN_KEY),
		COLUMN(threads, INTEGER, keys.count ? 0 : COLUMN_FOR_SCRIPTS),
	};
	TABLE_ADD_COLUMNS(table, columns);
	wait_table_mark_figures(store, query, table);
	waits_add_rows(store, query, purposes, wanted, table);
}

static void run(const struct store *store, const struct query *query, struct table *table)
{
	SCOPED(purposes_free) struct purposes *purposes = purposes_find(store, query);
	waits_tabulate(store, query, purposes, PURPOSES_ALL, table);
}

const struct view view_waits = { "waits", "What each thread waited for, and where",
				 FILTER_TASKS | FILTER_CODE | FILTER_OBJECTS, LANETOP_ROLE_WAIT,
				 .run = run };
