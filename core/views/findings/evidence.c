#include "views/findings/evidence.h"

#include <math.h>

#include "query/waiting.h"

static void add_threads(const struct store *store, const struct query *query,
			struct evidence *evidence)
{
	VEC_EACH(task, &store->tasks) {
		if (!task_is_thread(*task) || !query_has_task(query, *task))
			continue;
		const struct track *track = task_track(*task, LANETOP_ROLE_STATE);
		struct totals totals =
			track ? series_totals(&track->series, query->from_ns, query->to_ns)
			      : (struct totals){ 0 };
		for (int state = 0; state < STATE_NONE; state++)
			evidence->state_ns[state] += (double)totals.ns[state];
		evidence->estimated |= track && track->def.estimated;
		evidence->lock_ns += (double)waits_total_ns(query, *task, WAITS_LOCK);
		evidence->threads++;
	}
}

static void add_histogram(struct evidence *evidence)
{
	for (size_t row = 0; row < table_rows(&evidence->concurrency); row++)
		evidence->known_ns += table_value(&evidence->concurrency, row, "active_ns");
	if (table_rows(&evidence->concurrency) > 1) {
		evidence->idle_ns = table_value(&evidence->concurrency, 0, "active_ns");
		evidence->serial_ns = table_value(&evidence->concurrency, 1, "active_ns");
	}
}

/* A thread sleeps uninterruptibly for a disk. For anything else it may only have nothing to do. */
static bool waits_for_disk(const struct store *store, const struct query *query, int32_t tid)
{
	const struct task *thread = thread_last_with(store, tid, query->to_ns - 1);
	const struct track *states = thread ? task_track(thread, LANETOP_ROLE_STATE) : NULL;
	return states &&
	       2 * series_totals(&states->series, query->from_ns, query->to_ns).ns[STATE_BLOCKED] >
		       waits_total_ns(query, thread, WAITS_IO);
}

/*
 * Waits for disks count in full. The others count only as far as nothing else ran, and not if a
 * thread among several just sat in one read throughout.
 */
static bool add_io(const struct store *store, const struct query *query, struct evidence *evidence)
{
	const struct table *io = &evidence->io;
	struct map by_object = { 0 };
	struct map by_thread = { 0 };
	double streams_ns = 0;
	bool whole = true;
	for (size_t row = 0; whole && row < table_rows(io); row++) {
		uint32_t tid = (uint32_t)table_value(io, row, "tid");
		whole = map_set_number(&by_thread, tid,
				       map_number(&by_thread, tid) +
					       (uint64_t)table_value(io, row, "waits"));
	}
	for (size_t row = table_rows(io); whole && row--;) {
		int32_t tid = (int32_t)table_value(io, row, "tid");
		bool is_stream = !waits_for_disk(store, query, tid);
		double ns = table_value(io, row, "wait_ns");
		if (is_stream && evidence->threads > 1 && map_number(&by_thread, (uint32_t)tid) < 3)
			continue;
		*(is_stream ? &streams_ns : &evidence->io_ns) += ns;
		struct map_slot *slot =
			map_insert(&by_object, hash_text(0, table_word(io, row, "object")));
		whole = slot != NULL;
		double object_ns = slot ? (double)(slot->number += (uint64_t)ns) : 0;
		object_ns = is_stream ? fmin(object_ns, evidence->idle_ns) : object_ns;
		if (object_ns >= evidence->io_row_ns) {
			evidence->io_row = row;
			evidence->io_row_ns = object_ns;
		}
	}
	evidence->io_ns += fmin(streams_ns, evidence->idle_ns);
	map_free(&by_object);
	map_free(&by_thread);
	return whole;
}

int evidence_gather(const struct store *store, const struct query *query, struct evidence *evidence)
{
	*evidence = (struct evidence){ .estimated = waits_are_estimated(store, query, NULL) };
	add_threads(store, query, evidence);
	int err = work_measure(store, query, &evidence->work);
	err = err ? err
		  : concurrency_tabulate(store, query, &evidence->work, &evidence->concurrency);
	err = err ? err : view_deadlocks.run(store, query, &evidence->deadlocks);
	err = err ? err : view_locks.run(store, query, &evidence->locks);
	err = err ? err : waits_tabulate(store, query, WAITS_IO, &evidence->io);
	if (err || evidence->concurrency.failed || evidence->deadlocks.failed ||
	    evidence->locks.failed || evidence->io.failed)
		return -ENOMEM;
	add_histogram(evidence);
	if (!add_io(store, query, evidence))
		return -ENOMEM;
	double cpu_ns =
		evidence->known_ns > 0 ? evidence->state_ns[STATE_RUNNING] : evidence->work.cpu_ns;
	evidence->thread_ns = cpu_ns + evidence->state_ns[STATE_RUNNABLE] + evidence->lock_ns +
			      fmax(evidence->io_ns, evidence->state_ns[STATE_BLOCKED]);
	return 0;
}

void evidence_free(struct evidence *evidence)
{
	table_free(&evidence->deadlocks);
	table_free(&evidence->locks);
	table_free(&evidence->io);
	table_free(&evidence->concurrency);
}
