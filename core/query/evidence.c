#include "query/evidence.h"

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

/* A wait for a pipe, a socket or a terminal may only mean that there is nothing to do. */
static bool is_stream(const char *object)
{
	static const char *const starts[] = { "pipe",     "socket",   "anon_inode",
					      "/dev/pts", "/dev/tty", "fd " };
	for (size_t i = 0; i < COUNT_OF(starts); i++)
		if (strncmp(object, starts[i], strlen(starts[i])) == 0)
			return true;
	return false;
}

/*
 * Waits for files count in full. Those for streams count only as far as nothing else ran, and not
 * if a thread among several just sat in one read throughout.
 */
static bool add_io(struct evidence *evidence)
{
	const struct table *io = &evidence->io;
	struct map by_object = { 0 };
	double streams_ns = 0;
	bool whole = true;
	for (size_t row = table_rows(io); whole && row--;) {
		const char *object = table_word(io, row, "object");
		double ns = table_value(io, row, "wait_ns");
		if (is_stream(object) && evidence->threads > 1 && table_value(io, row, "waits") < 3)
			continue;
		*(is_stream(object) ? &streams_ns : &evidence->io_ns) += ns;
		struct map_slot *slot = map_insert(&by_object, hash_text(0, object));
		if (!(whole = slot != NULL))
			break;
		slot->number += (uint64_t)ns;
		double counted_ns = is_stream(object)
					    ? fmin((double)slot->number, evidence->idle_ns)
					    : (double)slot->number;
		if (counted_ns >= evidence->io_row_ns) {
			evidence->io_row = row;
			evidence->io_row_ns = counted_ns;
		}
	}
	evidence->io_ns += fmin(streams_ns, evidence->idle_ns);
	map_free(&by_object);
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
	if (!add_io(evidence))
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
