#include "views/findings/evidence.h"

#include "query/stacks/running_count.h"
#include "query/thread_times.h"
#include "query/usage.h"
#include "views/waits/locks.h"
#include "views/waits/waits.h"

static void add_threads(const struct store *store, const struct query *query,
			struct evidence *evidence)
{
	EACH_CHOSEN_THREAD(thread, store, query) {
		struct thread_times times = thread_times(query, *thread);
		for (int state = 0; state < STATE_NONE; state++)
			evidence->state_ns[state] += (double)times.ns[state];
		evidence->busiest_thread_ns =
			fmax(evidence->busiest_thread_ns, (double)times.ns[STATE_RUNNING]);
		evidence->estimated |= times.states && times.states->def.estimated;
		evidence->threads++;
	}
	evidence->blocked_ns = evidence->state_ns[STATE_BLOCKED];
}

static bool add_stretch(const struct running_count *count, int64_t ns)
{
	struct evidence *evidence = count->user;
	evidence->known_ns += (double)ns;
	evidence->idle_ns += count->active == 0 ? (double)ns : 0;
	evidence->serial_ns += count->active == 1 ? (double)ns : 0;
	evidence->alone_ns += count->running == 1 ? (double)ns : 0;
	return true;
}

struct scan {
	const struct store *store;
	struct evidence *evidence;
	double asleep_for_locks_ns;
};

static bool add_wait(void *user, const struct wait *wait)
{
	struct scan *scan = user;
	struct evidence *evidence = scan->evidence;
	if (purpose_of(evidence->purposes, wait) == PURPOSE_LOCK) {
		evidence->lock_ns += (double)wait_weighed_ns(wait);
		scan->asleep_for_locks_ns += (double)wait_course(scan->store, wait).asleep_ns;
	} else if (strcmp(wait->track->name, "join") == 0) {
		evidence->blocked_ns -= (double)wait_course(scan->store, wait).blocked_ns;
	}
	return true;
}

/*
 * Adds up the waits for I/O, or the other waits. A wait that the kernel imposes counts in full. Any
 * other may be for a thread whose own time is counted already, so those count only up to the time
 * in which no thread was active.
 */
static bool add_held_up(const struct evidence *evidence, bool wants_io, struct held_up *held_up)
{
	SCOPED(map_free) struct map ns_by_object = { 0 };
	double voluntary_ns = 0;
	EACH_ROW(const struct wait_row, row, &evidence->waits)
		if ((wait_kind_class(row->kind) == WAITS_IO) == wants_io &&
		    row->purpose == PURPOSE_WORK)
			voluntary_ns += (double)row->asleep_ns;
	double scale = voluntary_ns > evidence->idle_ns ? evidence->idle_ns / voluntary_ns : 1;
	double worst_ns = 0;
	for (size_t i = evidence->waits.row_count; i--;) {
		const struct wait_row *row = table_row(&evidence->waits, i);
		if ((wait_kind_class(row->kind) == WAITS_IO) != wants_io ||
		    (!wants_io && row->purpose == PURPOSE_BLOCKED))
			continue;
		double ns = (double)row->asleep_ns * (row->purpose == PURPOSE_WORK ? scale : 1);
		uint64_t key = wants_io ? name_id(text_or_empty(row->object)) : i;
		struct map_slot *slot = map_insert(&ns_by_object, key);
		if (!slot)
			return false;
		held_up->ns += ns;
		slot->sum += ns;
		held_up->worst = slot->sum >= worst_ns ? row : held_up->worst;
		worst_ns = fmax(worst_ns, slot->sum);
	}
	held_up->worst_pct = held_up->ns > 0 ? 100 * worst_ns / held_up->ns : 0;
	return true;
}

static bool gather_waits(const struct store *store, const struct query *query, struct scan *scan)
{
	struct evidence *evidence = scan->evidence;
	struct query by_place = *query;
	by_place.sort = SORT_WAITS_BY_PLACE;
	if (!(evidence->purposes = purposes_find(store, query)))
		return false;
	view_deadlocks.run(store, query, &evidence->deadlocks);
	locks_tabulate(store, query, evidence->purposes, &evidence->locks);
	waits_tabulate(store, &by_place, evidence->purposes, PURPOSE_BLOCKED | PURPOSE_WORK,
		       &evidence->waits);
	return !table_failed(&evidence->deadlocks) && !table_failed(&evidence->locks) &&
	       !table_failed(&evidence->waits) && add_held_up(evidence, true, &evidence->io) &&
	       add_held_up(evidence, false, &evidence->other) &&
	       waits_visit(store, query, WAITS_ALL & ~WAITS_IO, add_wait, scan);
}

bool evidence_gather(const struct store *store, const struct query *query,
		     struct stack_reader *samples, struct evidence *evidence)
{
	*evidence = (struct evidence){ .estimated = waits_are_estimated(store, query, NULL) };
	add_threads(store, query, evidence);
	struct running_count count = { .passed = add_stretch, .user = evidence };
	struct scan scan = { store, evidence, 0 };
	if (!cpu_work_read(samples, &evidence->work) ||
	    (!query_will_repeat(query) && !running_count_scan(store, query, &count)) ||
	    !gather_waits(store, query, &scan))
		return false;
	struct usage cpu = cpu_time_measure(store, query).all;
	evidence->cpu_ns = cpu.known ? (double)cpu.ns : evidence->work.cpu_ns;
	evidence->thread_ns = evidence->cpu_ns + evidence->state_ns[STATE_RUNNABLE] +
			      scan.asleep_for_locks_ns + evidence->other.ns +
			      fmax(evidence->io.ns, evidence->blocked_ns);
	return true;
}

void evidence_free(struct evidence *evidence)
{
	table_free(&evidence->deadlocks);
	table_free(&evidence->locks);
	table_free(&evidence->waits);
	purposes_free(&evidence->purposes);
}
