/* Finds locks that threads spend much of their time waiting for. */
#include "query/waiting.h"
#include "views/findings/rule.h"

#define SHARE_OF_THREAD_TIME 0.10
#define MOST_LOCKS 3

static bool is_held_in_deadlock(const struct evidence *evidence, const struct wait_row *lock)
{
	EACH_ROW(const struct wait_row, row, &evidence->deadlocks)
		if (row->task.tid == lock->holder_tid)
			return true;
	return false;
}

static void add_lock(struct findings *findings, const struct wait_row *lock)
{
	SAY(findings, "Waiting for %s%s",
	    strcmp(lock->kind, KIND_FILE_LOCK) == 0 ? "the lock on "
	    : strcmp(lock->kind, KIND_GIL) == 0     ? "the "
						    : "",
	    text_or_empty(lock->object));
	say_function(findings, ", which calls ", lock->wrapper);
	SAY(findings, "%s takes ", lock->wrapper ? "," : "");
	struct share share = say_thread_time(findings, (double)lock->wait_ns);
	if (lock->holder_tid != UNKNOWN)
		SAY(findings, "; %s (%d) held it for %.0f%% of that",
		    *text_or_empty(lock->holder) ? lock->holder : "a thread", (int)lock->holder_tid,
		    lock->share_pct);
	else if (lock->holder)
		SAY(findings, "; %s held it for %.0f%% of that", lock->holder, lock->share_pct);
	say_function(findings, ", and unlocked in ", lock->holder_site);
	if (lock->holder_waits_for)
		SAY(findings, "; its holders were mostly waiting for I/O on %s",
		    lock->holder_waits_for);
	if (wait_kind_class(lock->kind) != WAITS_LOCK)
		table_note(findings->table,
			   "The program builds a lock from ordinary waits, so the screen's lanes "
			   "and meters show those waits as sleep.");
	finding_add(findings, "lock", share, &view_locks, lock);
}

void rule_lock(struct findings *findings)
{
	const struct evidence *evidence = findings->evidence;
	const struct wait_row *locks = evidence->locks.rows;
	size_t count = evidence->locks.row_count;
	size_t large = 0;
	for (; large < MIN(count, MOST_LOCKS) &&
	       finding_matters(findings, (double)locks[large].wait_ns, SHARE_OF_THREAD_TIME,
			       evidence->thread_ns);
	     large++)
		if (!is_held_in_deadlock(evidence, &locks[large]))
			add_lock(findings, &locks[large]);

	/* If no single lock is large, many small ones may still add up. */
	if (large || evidence->deadlocks.row_count || !count ||
	    !finding_matters(findings, evidence->lock_ns, 2 * SHARE_OF_THREAD_TIME,
			     evidence->thread_ns))
		return;
	SAY(findings, "Waiting for %zu different locks takes ", count);
	struct share share = say_thread_time(findings, evidence->lock_ns);
	SAY(findings, "; the worst is %s", text_or_empty(locks[0].object));
	finding_add(findings, "lock", share, &view_locks, NULL);
}
