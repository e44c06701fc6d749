#include "views/findings/evidence.h"

#include "query/stacks/running_count.h"
#include "query/tracks.h"
#include "query/waiting.h"
#include "views/waits/waits.h"

static void add_threads(const struct store *store, const struct query *query,
			struct evidence *evidence)
{
	EACH_CHOSEN_THREAD(thread, store, query) {
		const struct track *track = task_track(*thread, LANETOP_ROLE_STATE);
		struct totals totals = query_totals(query, track);
		for (int state = 0; state < STATE_NONE; state++)
			evidence->state_ns[state] += (double)totals.ns[state];
		evidence->estimated |= track && track->def.estimated;
		evidence->lock_ns += (double)waits_total_ns(query, *thread, WAITS_LOCK);
		evidence->threads++;
	}
}

static bool add_stretch(const struct running_count *count, int64_t ns)
{
	struct evidence *evidence = count->user;
	evidence->known_ns += (double)ns;
	evidence->idle_ns += count->active == 0 ? (double)ns : 0;
	evidence->serial_ns += count->active == 1 ? (double)ns : 0;
	return true;
}

/*
 * A thread sleeps uninterruptibly when it waits for a disk. In any other I/O it may just be idle.
 */
static bool waits_for_disk(const struct store *store, const struct query *query, int32_t tid)
{
	const struct task *thread = thread_last_with(store, tid, query->to_ns - 1);
	const struct track *states = thread ? task_track(thread, LANETOP_ROLE_STATE) : NULL;
	return states && 2 * query_totals(query, states).ns[STATE_BLOCKED] >
				 waits_total_ns(query, thread, WAITS_IO);
}

/*
 * Adds up the waiting for I/O that held the program up. Waits for disks count in full. Waits for
 * pipes and sockets count only up to the time in which no thread was active. If the program has
 * several threads, a thread with only one or two such waits is taken to be idle, and is left out.
 */
static bool add_io(const struct store *store, const struct query *query, struct evidence *evidence)
{
	SCOPED(map_free) struct map ns_by_object = { 0 };
	SCOPED(map_free) struct map waits_by_thread = { 0 };
	double streams_ns = 0;
	bool ok = true;
	EACH_ROW(const struct wait_row, row, &evidence->io) {
		uint32_t tid = (uint32_t)row->task.tid;
		ok &= map_set_number(&waits_by_thread, tid,
				     map_number(&waits_by_thread, tid) + (uint64_t)row->waits);
	}
	for (size_t i = evidence->io.row_count; ok && i--;) {
		const struct wait_row *row = (const struct wait_row *)evidence->io.rows + i;
		bool is_stream = !waits_for_disk(store, query, (int32_t)row->task.tid);
		if (is_stream && evidence->threads > 1 &&
		    map_number(&waits_by_thread, (uint32_t)row->task.tid) < 3)
			continue;
		*(is_stream ? &streams_ns : &evidence->io_ns) += (double)row->wait_ns;
		struct map_slot *slot =
			map_insert(&ns_by_object, name_id(text_or_empty(row->object)));
		ok = slot != NULL;
		double object_ns = slot ? (double)(slot->number += (uint64_t)row->wait_ns) : 0;
		object_ns = is_stream ? fmin(object_ns, evidence->idle_ns) : object_ns;
		if (object_ns >= evidence->worst_io_ns) {
			evidence->worst_io = row;
			evidence->worst_io_ns = object_ns;
		}
	}
	evidence->io_ns += fmin(streams_ns, evidence->idle_ns);
	return ok;
}

bool evidence_gather(const struct store *store, const struct query *query,
		     struct evidence *evidence)
{
	*evidence = (struct evidence){ .estimated = waits_are_estimated(store, query, NULL) };
	add_threads(store, query, evidence);
	struct running_count count = { .passed = add_stretch, .user = evidence };
	if (!cpu_work_measure(store, query, &evidence->work) ||
	    (!query_will_repeat(query) && !running_count_scan(store, query, &count)))
		return false;
	view_deadlocks.run(store, query, &evidence->deadlocks);
	view_locks.run(store, query, &evidence->locks);
	waits_tabulate(store, query, WAITS_IO, &evidence->io);
	if (table_failed(&evidence->deadlocks) || table_failed(&evidence->locks) ||
	    table_failed(&evidence->io) || !add_io(store, query, evidence))
		return false;
	double cpu_ns =
		evidence->known_ns > 0 ? evidence->state_ns[STATE_RUNNING] : evidence->work.cpu_ns;
	evidence->thread_ns = cpu_ns + evidence->state_ns[STATE_RUNNABLE] + evidence->lock_ns +
			      fmax(evidence->io_ns, evidence->state_ns[STATE_BLOCKED]);
	return true;
}

void evidence_free(struct evidence *evidence)
{
	table_free(&evidence->deadlocks);
	table_free(&evidence->locks);
	table_free(&evidence->io);
}
