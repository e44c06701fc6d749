/*
 * Counts each lock's waiters, chooses a track for the lock, and matches releases with their stacks.
 */
#include "contention.h"

#include "call_sites.h"

/*
 * The first 32 locks get tracks of their own. A further lock must first cause 1 ms of waiting, and
 * that threshold doubles with every 16 tracks.
 */
#define FREE_TRACKS 32
#define RETRY_NS (500 * US)
#define ONE_CALL_NS (50 * US) /* wake-ups and samples this close together belong to one release */

static uint32_t declare(struct locks *locks, const struct object *lock, const char *name,
			uint64_t address)
{
	return DECLARE_TRACK(locks->host, LANETOP_TRACK_SLICES, name, .role = LANETOP_ROLE_LOCK,
			     .task = lock->process->task.id,
			     .estimated = locks->method != BY_TRACEPOINTS, .address = address);
}

static uint32_t take_spare(struct locks *locks, const struct object *lock)
{
	struct process *process = lock->process;
	VEC_EACH(spare, &process->spare_tracks)
		if (!spare->is_busy) {
			spare->is_busy = true;
			return spare->id;
		}
	char name[32];
	snprintf(name, sizeof(name), "other locks %zu", process->spare_tracks.count + 1);
	struct spare_track added = { declare(locks, lock, name, 0), true };
	return VEC_PUSH(&process->spare_tracks, added) ? added.id : 0;
}

static void emit(struct locks *locks, const struct object *lock, uint32_t type, int64_t time_ns,
		 int32_t tid, uint32_t flags, uint32_t stack)
{
	static const struct lanetop_argument readers = { sizeof(readers), LANETOP_ARGUMENT_BOOLEAN,
							 LANETOP_KEY_READERS, .value.integer = 1 };
	EMIT_RECORD(locks->host, type, lock->track, time_ns, .value = lock->waiters,
		    .flags = flags | LANETOP_HAS_VALUE, .label = lock->label, .stack = stack,
		    .tid = tid, .address = lock->address, .arguments = &readers,
		    .argument_count = flags & LANETOP_RELEASED && lock->is_released_by_reader);
}

static void leave_track(struct locks *locks, struct object *lock, int64_t time_ns)
{
	if (lock->track)
		emit(locks, lock, LANETOP_RECORD_END, time_ns, 0, 0, 0);
	if (lock->track != lock->own_track)
		VEC_EACH(spare, &lock->process->spare_tracks)
			spare->is_busy &= spare->id != lock->track;
	lock->track = 0;
}

static bool earns_own_track(const struct locks *locks, const struct object *lock)
{
	return lock->label &&
	       (locks->own_track_count < FREE_TRACKS ||
		lock->waited_ns >> MIN((locks->own_track_count - FREE_TRACKS) / 16, 40) >= MS);
}

static void emit_step(struct locks *locks, struct object *lock, int64_t time_ns)
{
	if (!lock->own_track && earns_own_track(locks, lock)) {
		leave_track(locks, lock, time_ns);
		lock->own_track = declare(locks, lock, lock->name, lock->address);
		locks->own_track_count += lock->own_track != 0;
	}
	if (!lock->track)
		lock->track = lock->own_track ? lock->own_track : take_spare(locks, lock);
	emit(locks, lock, LANETOP_RECORD_SWITCH, time_ns, lock->owner, 0, 0);
}

static void count_waiter(struct locks *locks, struct object *lock, bool joins, int64_t time_ns)
{
	contention_flush(locks, lock);
	/*
	 * While nobody waits, a release cannot be seen, so the owner is forgotten. The exception is
	 * a waiter that tries again right after a timeout, and finds the same owner.
	 */
	if (!lock->waiters &&
	    (locks->method != BY_TRACEPOINTS || time_ns - lock->changed_ns > RETRY_NS))
		lock->owner = 0;
	lock->waited_ns += lock->waiters * MAX(time_ns - lock->changed_ns, 0);
	lock->changed_ns = MAX(time_ns, lock->changed_ns);
	if (!lock->waiters)
		lock->held_from_ns = time_ns;
	lock->waiters += joins ? 1 : -1U;
	if (lock->waiters)
		emit_step(locks, lock, time_ns);
	else
		leave_track(locks, lock, time_ns);
}

void contention_move(struct locks *locks, struct thread *thread, const struct wait *wait,
		     int64_t time_ns)
{
	struct object *lock =
		wait && kind_is_lock(wait->kind) ? object_for(locks, thread, wait) : NULL;
	if (lock == thread->lock)
		return;
	if (thread->lock)
		count_waiter(locks, thread->lock, false, time_ns);
	thread->lock = lock;
	if (lock)
		count_waiter(locks, lock, true, time_ns);
}

void contention_own(struct locks *locks, struct object *lock, int32_t owner, int64_t time_ns)
{
	contention_flush(locks, lock);
	if (owner == lock->owner)
		return;
	lock->owner = owner;
	emit_step(locks, lock, time_ns);
}

/*
 * Returns the cache key for a thread's releases of a lock. A release without a stack borrows the
 * stack of the thread's last release of the same lock. If possible it borrows from a hold of
 * similar length, so that a rare long hold is not blamed on the code of a frequent short one. A
 * negative `held_ns` gives the key for a hold of any length.
 */
static uint64_t key_of_release(const struct object *lock, uint32_t task, int64_t held_ns)
{
	int magnitude = held_ns < 0 ? 0 : 1 + (64 - __builtin_clzll((uint64_t)held_ns | 1)) / 2;
	return hash_number(hash_number(lock->key, task), (uint64_t)magnitude);
}

void contention_flush(struct locks *locks, struct object *lock)
{
	uint32_t task = lock->releaser;
	int64_t time_ns = lock->released_ns;
	lock->releaser = 0;
	if (!task)
		return;
	const struct cached_site *cached = site_cache_find(locks, key_of_release(lock, task, -1));
	bool is_own = cached && llabs(cached->time_ns - time_ns) < ONE_CALL_NS;
	if (is_own && !cached->site.stack)
		return;
	const struct cached_site *alike = site_cache_find(
		locks, key_of_release(lock, task, MAX(time_ns - lock->held_from_ns, 0)));
	cached = alike && !is_own ? alike : cached;
	lock->owner = 0;
	lock->held_from_ns = time_ns;
	emit(locks, lock, LANETOP_RECORD_SWITCH, time_ns, lock->releaser_tid,
	     LANETOP_RELEASED | (is_own ? 0 : LANETOP_BORROWED), cached ? cached->site.stack : 0);
}

static void flush_earlier_release(struct locks *locks, struct object *lock, const struct thread *by,
				  int64_t time_ns)
{
	if (lock->releaser != by->task.id || time_ns - lock->released_ns >= ONE_CALL_NS)
		contention_flush(locks, lock);
}

void contention_release(struct locks *locks, const struct thread *woken, const struct thread *by,
			int64_t time_ns)
{
	struct object *lock = woken->lock;
	flush_earlier_release(locks, lock, by, time_ns);
	if (!lock->releaser)
		lock->released_ns = time_ns;
	lock->releaser = by->task.id;
	lock->releaser_tid = by->task.tid;
	lock->is_released_by_reader = call_waits_for_readers(&woken->wait.call, &woken->wait.site);
}

void contention_note_wake(struct locks *locks, struct object *lock, const struct thread *by,
			  uint32_t stack, int64_t time_ns)
{
	const struct call_site site = { .stack = stack };
	flush_earlier_release(locks, lock, by, time_ns);
	site_cache_put(locks, key_of_release(lock, by->task.id, -1), &site, time_ns);
	int64_t held_ns = MAX(time_ns - lock->held_from_ns, 0);
	if (stack)
		site_cache_put(locks, key_of_release(lock, by->task.id, held_ns), &site, time_ns);
}

/*
 * A thread that has held the GIL, and now waits for it, has let it go at this very place. If that
 * wait has not been seen yet, the place at which the thread got the GIL stands in for it.
 */
static void note_gil_release(struct locks *locks, struct object *lock, int64_t time_ns)
{
	const struct thread *holder = task_table_thread(&locks->table, lock->owner);
	if (holder && holder->wait.kind == GIL && holder->wait.site.stack)
		emit(locks, lock, LANETOP_RECORD_SWITCH, time_ns, holder->task.tid,
		     LANETOP_RELEASED | (holder->lock ? holder->wait.flags & LANETOP_BORROWED
						      : LANETOP_BORROWED),
		     holder->wait.site.stack);
}

void contention_note_runtime_wait(struct locks *locks, const struct thread *thread,
				  const struct wait *wait)
{
	struct object *lock = thread->lock;
	if (!wait->owner && lock->owner != thread->task.tid)
		return;
	if (wait->kind == GIL && locks->method != BY_TRACEPOINTS && wait->owner != lock->owner)
		note_gil_release(locks, lock, wait->start_ns);
	contention_own(locks, lock, wait->owner, wait->start_ns);
}
