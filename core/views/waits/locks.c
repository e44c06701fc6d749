#include "views/waits/locks.h"

#include "views/waits/blame.h"

#define ROW struct wait_row

static const struct column columns[] = {
	NAMED_COLUMN("pid", task.pid, INTEGER, COLUMN_KEY | COLUMN_TASK_ID),
	COLUMN(object, TEXT, COLUMN_KEY | COLUMN_WIDE),
	COLUMN(address, TEXT, COLUMN_KEY),
	COLUMN(kind, TEXT, COLUMN_KEY),
	WAIT_COLUMNS,
	COLUMN(holder_tid, INTEGER, COLUMN_FOR_SCRIPTS | COLUMN_REFERENCE),
	COLUMN(holder, TEXT),
	NAMED_COLUMN("holder_pct", share_pct, PERCENT),
	COLUMN(holder_site, TEXT, COLUMN_FOR_SCRIPTS),
};

struct gathering {
	struct wait_totals locks;
	const struct purposes *purposes;
	struct map
		processes; /* by lock: the one process that waits for it, or NULL if several do */
};

/* The holders of one lock that unlock it in one function. */
struct site_total {
	const struct wait_total *longest;
	int64_t ns, threads;
};

typedef GROUPS(struct site_total) site_totals;

static bool add_wait(void *user, const struct wait *wait)
{
	struct gathering *gathering = user;
	if (purpose_of(gathering->purposes, wait) != PURPOSE_LOCK)
		return true;
	struct task *process = wait->track->task->process;
	struct wait_total total = wait_total_of(wait);
	total.lock = untracked_lock_of(gathering->purposes, wait);
	total.address = total.lock.id ? 0 : total.address;
	total.stack_ns = total.ns;
	total.group = total.subject =
		total.lock.id ? total.lock.id
			      : lock_identity(gathering->locks.reader.store, process, total.address,
					      wait->from_ns);
	size_t before = gathering->processes.count;
	struct map_slot *slot = map_insert(&gathering->processes, total.subject);
	if (slot)
		slot->pointer = gathering->processes.count > before || slot->pointer == process
					? process
					: NULL;
	return slot && wait_totals_add(&gathering->locks, &total);
}

/* Finds each lock's worst call site. `worst` leads from the lock to 1 + an index into `sites`. */
static bool sum_by_site(const struct blame *blame, site_totals *sites, struct map *worst)
{
	SCOPED(map_free) struct map threads = { 0 };
	VEC_EACH(holder, &blame->holders.list) {
		if (!holder->stack)
			continue;
		uint64_t key = hash_number(holder->subject, holder->site.function);
		size_t before = threads.count;
		struct site_total *site =
			GROUP_FOR(sites, key, (struct site_total){ .longest = holder });
		struct map_slot *slot = map_insert(worst, holder->subject);
		if (!site || !slot ||
		    !map_insert(&threads, hash_number(key, (uint32_t)holder->tid)))
			return false;
		site->ns += holder->ns;
		site->threads += threads.count > before;
		if (!slot->number || site->ns > sites->items[slot->number - 1].ns)
			slot->number = (uint64_t)(site - sites->items) + 1;
	}
	return true;
}

/* A thread stands out if it is blamed for two thirds as much as the worst call site in all threads.
 */
static void name_holder(const struct blame *blame, const struct wait_total *holder,
			const struct site_total *site, ROW *row, struct table *table)
{
	bool is_shared = site && site->threads > 1 && 3 * holder->ns < 2 * site->ns;
	struct wait_total blamed = is_shared ? *site->longest : *holder;
	blamed.ns = is_shared ? site->ns : holder->ns;
	row->share_pct = blame_share_pct(blame, &blamed);
	if (blamed.stack)
		row->holder_site = function_of(&blame->holders.reader, blamed.site)->symbol;
	if (is_shared) {
		row->holder = arena_printf(&table->memory, "%" PRId64 " threads", site->threads);
	} else {
		row->holder_tid = holder->tid;
		row->holder = holder->thread ? holder->thread->def.name : NULL;
	}
}

void locks_tabulate(const struct store *store, const struct query *query,
		    const struct purposes *purposes, struct table *table)
{
	TABLE_ADD_COLUMNS(table, columns);
	wait_table_mark_figures(store, query, table);
	/* The filter on threads chooses the waiters here, and any thread may be their holder. */
	struct query any_holder = *query;
	any_holder.filter = (struct filter){ .wait_objects = query->filter.wait_objects };
	struct gathering gathering = { { .reader = { store, &any_holder, .effort = EFFORT_NONE } },
				       .purposes = purposes };
	SCOPED_GROUPS site_totals sites = { 0 };
	SCOPED(map_free) struct map worst_sites = { 0 };
	struct blame blame;
	table->failed |= !blame_gather(store, &any_holder, purposes, &blame) ||
			 !sum_by_site(&blame, &sites, &worst_sites) ||
			 !waits_visit(store, query, WAITS_ALL & ~WAITS_IO, add_wait, &gathering) ||
			 !wait_totals_by_site(&gathering.locks);
	TABLE_MARK_ESTIMATED(table, blame.estimated, AT(share_pct));
	VEC_EACH(lock, &gathering.locks.list) {
		if (table->failed || !table_has_room(table, query->limit))
			continue;
		const struct wait_total *holder =
			wait_totals_longest(&blame.holders, lock->subject);
		size_t site = map_number(&worst_sites, lock->subject);
		ROW row = wait_totals_row(&gathering.locks, lock, table);
		row.task.pid = task_cells(map_pointer(&gathering.processes, lock->subject)).pid;
		if (holder)
			name_holder(&blame, holder, site ? &sites.items[site - 1] : NULL, &row,
				    table);
		table_add_row(table, &row);
	}
	blame_free(&blame);
	wait_totals_free(&gathering.locks);
	map_free(&gathering.processes);
}

static void run(const struct store *store, const struct query *query, struct table *table)
{
	SCOPED(purposes_free) struct purposes *purposes = purposes_find(store, query);
	locks_tabulate(store, query, purposes, table);
}

const struct view view_locks = { "locks",
				 "The locks that threads waited for, each with its worst holder",
				 FILTER_TASKS | FILTER_OBJECTS, ROLES_OF_WAITS, .run = run };
