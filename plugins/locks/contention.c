/*
 * Emits, for each lock that has waiters, how many they are, who was seen to own it, and who
 * released it. The views blame the waiting since one release on the thread that makes the next.
 */
#include <stdio.h>
#include <stdlib.h>

#include "locks.h"

#define FREE_LANES 32 /* later ones must be earned by waiting, twice as long for each 16 more */
#define RETRY_NS (500 * US)
#define ONE_CALL_NS (50 * US) /* wake-ups and samples that are this close come from one release */

static uint32_t declare(struct locks *locks, const struct object *lock, const char *name,
			uint64_t address)
{
	return locks->host->track(
		locks->host, &(struct lanetop_track){ .size = sizeof(struct lanetop_track),
						      .kind = LANETOP_TRACK_SLICES,
						      .name = name,
						      .role = LANETOP_ROLE_LOCK,
						      .task = (uint32_t)lock->process->entry.key,
						      .estimated = locks->method != BY_TRACEPOINTS,
						      .address = address });
}

static uint32_t take_spare(struct locks *locks, const struct object *lock)
{
	struct process *process = lock->process;
	size_t at = 0;
	while (at < process->spare_count && process->spares[at].busy)
		at++;
	if (at == process->spare_count) {
		struct spare_track *spares = realloc(process->spares, (at + 1) * sizeof(*spares));
		if (!spares)
			return 0;
		char name[32];
		snprintf(name, sizeof(name), "other locks %zu", at + 1);
		process->spares = spares;
		spares[process->spare_count++].id = declare(locks, lock, name, 0);
	}
	process->spares[at].busy = true;
	return process->spares[at].id;
}

static void emit(struct locks *locks, const struct object *lock, struct lanetop_record record)
{
	record.size = sizeof(record);
	record.track = lock->track;
	record.flags |= LANETOP_HAS_VALUE;
	record.value = lock->waiters;
	record.label = lock->label;
	record.address = lock->address;
	locks->host->emit(locks->host, &record, 1);
}

static void leave_track(struct locks *locks, struct object *lock, int64_t time_ns)
{
	if (lock->track)
		emit(locks, lock,
		     (struct lanetop_record){ .type = LANETOP_RECORD_END, .time_ns = time_ns });
	for (size_t i = 0; lock->track != lock->lane && i < lock->process->spare_count; i++)
		lock->process->spares[i].busy &= lock->process->spares[i].id != lock->track;
	lock->track = 0;
}

static bool earns_lane(const struct locks *locks, const struct object *lock)
{
	return lock->label && (locks->lanes < FREE_LANES ||
			       lock->waited_ns >> MIN((locks->lanes - FREE_LANES) / 16, 40) >= MS);
}

static void count_waiting(struct object *lock, int64_t time_ns)
{
	lock->waited_ns += lock->waiters * MAX(time_ns - lock->changed_ns, 0);
	lock->changed_ns = MAX(time_ns, lock->changed_ns);
}

static void emit_step(struct locks *locks, struct object *lock, int64_t time_ns)
{
	if (!lock->lane && earns_lane(locks, lock)) {
		leave_track(locks, lock, time_ns);
		lock->lane = declare(locks, lock, lock->name, lock->address);
		locks->lanes += lock->lane != 0;
	}
	if (!lock->track)
		lock->track = lock->lane ? lock->lane : take_spare(locks, lock);
	emit(locks, lock,
	     (struct lanetop_record){
		     .type = LANETOP_RECORD_SWITCH, .time_ns = time_ns, .tid = lock->owner });
}

static void count_waiter(struct locks *locks, struct object *lock, bool joins, int64_t time_ns)
{
	contention_flush(locks, lock);
	/* With nobody waiting, a release is not seen; but one that tries again at once after a
	 * timeout finds the same owner. */
	if (!lock->waiters &&
	    (locks->method != BY_TRACEPOINTS || time_ns - lock->changed_ns > RETRY_NS))
		lock->owner = 0;
	count_waiting(lock, time_ns);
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
 * A release with no stack of its own borrows the thread's last one for this lock; if possible from
 * a hold of like length, so that a rare long hold is not put down to a frequent short one.
 */
static uint64_t key_of_release(const struct object *lock, uint32_t task, int64_t held_ns)
{
	int magnitude = held_ns < 0 ? 0 : 1 + (64 - __builtin_clzll((uint64_t)held_ns | 1)) / 2;
	return mix(mix(lock->entry.key, task), (uint64_t)magnitude);
}

void contention_flush(struct locks *locks, struct object *lock)
{
	uint32_t task = lock->releaser;
	int64_t time_ns = lock->released_ns;
	lock->releaser = 0;
	if (!task)
		return;
	const struct cached_site *memory = site_cache_find(locks, key_of_release(lock, task, -1));
	bool is_own = memory && llabs(memory->time_ns - time_ns) < ONE_CALL_NS;
	if (is_own && !memory->site.stack)
		return;
	const struct cached_site *alike = site_cache_find(
		locks, key_of_release(lock, task, MAX(time_ns - lock->held_from_ns, 0)));
	memory = alike && !is_own ? alike : memory;
	lock->owner = 0;
	lock->held_from_ns = time_ns;
	emit(locks, lock,
	     (struct lanetop_record){ .type = LANETOP_RECORD_SWITCH,
				      .time_ns = time_ns,
				      .flags = LANETOP_RELEASED | (is_own ? 0 : LANETOP_BORROWED),
				      .stack = memory ? memory->site.stack : 0,
				      .tid = lock->releaser_tid });
}

static void flush_other(struct locks *locks, struct object *lock, const struct thread *by,
			int64_t time_ns)
{
	if (lock->releaser != by->task || time_ns - lock->released_ns >= ONE_CALL_NS)
		contention_flush(locks, lock);
}

void contention_release(struct locks *locks, struct object *lock, const struct thread *by,
			int64_t time_ns)
{
	flush_other(locks, lock, by, time_ns);
	if (!lock->releaser)
		lock->released_ns = time_ns;
	lock->releaser = by->task;
	lock->releaser_tid = by->tid;
}

void contention_note_wake(struct locks *locks, struct object *lock, const struct thread *by,
			  uint32_t stack, int64_t time_ns)
{
	const struct call_site site = { .stack = stack };
	flush_other(locks, lock, by, time_ns);
	site_cache_put(locks, key_of_release(lock, by->task, -1), &site, time_ns);
	if (stack)
		site_cache_put(locks,
			       key_of_release(lock, by->task, MAX(time_ns - lock->held_from_ns, 0)),
			       &site, time_ns);
}
