#include "views/waits/blame.h"

#include "query/skips.h"
#include "query/tracks.h"
#include "views/waits/readers.h"

/* A wake-up and the sample of its stack are at most this far apart. */
#define ONE_CALL_NS (50 * US)

/*
 * One hold of a lock: the steps of its track from one release to the next release, or to the moment
 * when no thread waits any more.
 */
struct hold {
	const struct row *release; /* NULL if there was none */
	int32_t owner;             /* the first owner that polling saw */
	struct cursor end;
};

static int32_t owner_in(const struct row *step)
{
	return step->flags & ROW_RELEASED ? 0 : step->tid;
}

/* A track that was made by polling has few releases, so a hold also ends with a change of owner. */
static struct hold find_hold(const struct track *track, struct cursor at)
{
	struct hold hold = { .end = at };
	do {
		hold.owner = hold.owner ? hold.owner : owner_in(hold.end.row);
		cursor_next(&hold.end);
	} while (hold.end.row && hold.end.row->state != STATE_NONE &&
		 (!track->def.estimated || (hold.owner && hold.end.row->tid == hold.owner)) &&
		 hold.end.row->address == at.row->address && !(hold.end.row->flags & ROW_RELEASED));
	if (hold.end.row && hold.end.row->flags & ROW_RELEASED &&
	    hold.end.row->address == at.row->address)
		hold.release = hold.end.row;
	return hold;
}

static struct holder holder_in(const struct hold *hold, const struct row *step)
{
	int32_t owner = owner_in(step) ? owner_in(step) : hold->owner;
	const struct row *release = hold->release;
	if (!release || (owner && owner != release->tid))
		return (struct holder){ .tid = owner };
	return (struct holder){ release->tid, release->stack, release->flags & ROW_BORROWED };
}

struct holder holder_of_step(const struct track *track, struct cursor at)
{
	struct hold hold = find_hold(track, at);
	return holder_in(&hold, at.row);
}

struct holder holder_at(const struct task *process, uint64_t address, int64_t time_ns)
{
	VEC_EACH(track, &process->tracks) {
		struct cursor at = track_step_at(track_is_lock(*track) ? *track : NULL, time_ns);
		if (at.row && at.row->address == address)
			return holder_of_step(*track, at);
	}
	return (struct holder){ 0 };
}

/*
 * Whether the holder is itself still waiting: the lock was handed to it, and it has not woken up
 * yet.
 */
static bool waits_itself(const struct task *thread, const struct row *step)
{
	VEC_EACH(track, &thread->tracks) {
		const struct track *of_locks = track_waits(*track) == WAITS_LOCK ? *track : NULL;
		const struct row *wait = track_step_at(of_locks, step->time_ns).row;
		if (wait && wait->address == step->address && !(wait->flags & ROW_DEADLOCKED))
			return true;
	}
	return false;
}

static bool add_waiting(struct blame *blame, const struct wait_total *total)
{
	struct map_slot *slot = map_insert(&blame->waited, total->subject);
	if (slot)
		slot->number += (uint64_t)total->ns;
	blame->waited_ns += total->ns;
	return slot != NULL;
}

static bool add_holder(struct blame *blame, struct wait_total total, bool is_borrowed)
{
	blame->blamed_ns += total.ns;
	total.group = hash_bytes(total.subject, &total.tid, sizeof(total.tid));
	total.borrowed_ns = is_borrowed ? total.ns : 0;
	/* A holder that has ended can still be to blame. */
	struct query ever = { .to_ns = FOREVER, .filter = blame->holders.reader.query->filter };
	return !query_has_task(&ever, total.thread ? total.thread : total.process) ||
	       wait_totals_add(&blame->holders, &total);
}

/* The readers of a hold share its blame equally. */
static bool add_step(struct blame *blame, const struct readers *readers, const struct hold *hold,
		     const struct cursor *at, double weight)
{
	const struct store *store = readers->store;
	const struct track *track = readers->lock;
	const struct row *step = at->row;
	int64_t length_ns =
		llround(fmin(weight * (double)query_step_ns(readers->query, at), 0x1p62));
	if (length_ns <= 0 || !(step->value >= 1 && step->value * (double)length_ns < 0x1p56) ||
	    !filter_has_object(&readers->query->filter, store, step))
		return true;
	struct holder holder = holder_in(hold, step);
	struct wait_total total = { .subject = lock_identity(store, track->task, step->address,
							     step->time_ns),
				    .process = track->task,
				    .thread = thread_last_with(store, holder.tid, step->time_ns),
				    .tid = holder.tid,
				    .label = step->label,
				    .stack = holder.stack,
				    .address = step->address,
				    .ns = (int64_t)step->value * length_ns };
	bool ok = add_waiting(blame, &total);
	if (!holder.tid ||
	    (total.thread && !track->def.estimated && waits_itself(total.thread, step)))
		return ok;
	struct wait_total share = total;
	share.ns /= (int64_t)readers->found.count + 1;
	VEC_EACH(reader, &readers->found) {
		share.thread = reader->thread;
		share.tid = reader->thread->def.tid;
		share.stack = reader->stack;
		total.ns -= share.ns;
		blame->has_readers = true;
		ok &= add_holder(blame, share, false);
	}
	return ok && add_holder(blame, total, holder.borrowed);
}

static bool add_range(struct blame *blame, const struct track *track, const struct query *query,
		      double weight)
{
	SCOPED(readers_free)
	struct readers readers = { blame->holders.reader.store, query, .lock = track };
	bool ok = true;
	struct cursor at = series_from(&track->series, query->from_ns);
	while (ok && at.row && at.row->time_ns < query->to_ns && !query_is_cancelled(query)) {
		struct hold hold = find_hold(track, at);
		ok = readers_find(&readers, at.row->time_ns, hold.release);
		for (; ok && at.row != hold.end.row; cursor_next(&at))
			ok = at.row->state == STATE_NONE ||
			     add_step(blame, &readers, &hold, &at, weight);
	}
	return ok;
}

static bool add_track(struct blame *blame, const struct track *skips, const struct track *track)
{
	struct query range = *blame->holders.reader.query;
	SCOPED_VEC stand_in_list stand_ins = { 0 };
	bool ok = add_range(blame, track, &range, 1) &&
		  skips_find_stand_ins(skips, track, range.from_ns, range.to_ns, &stand_ins);
	VEC_EACH(stand_in, &stand_ins) {
		range.from_ns = stand_in->from_ns;
		range.to_ns = stand_in->to_ns;
		ok = ok && add_range(blame, track, &range, stand_in->weight);
	}
	return ok;
}

/* The state of a scan of the waits for locks that have no track. */
struct untracked {
	struct blame *blame;
	const struct purposes *purposes;
	struct map last_stacks; /* of a wake-up, by lock */
};

static uint32_t stack_of_wake_up(const struct wait_course *course, int32_t woken_tid)
{
	const struct track *track = task_track(course->waker, LANETOP_ROLE_WAKE_UPS);
	struct query near = { .from_ns = course->woken_ns - ONE_CALL_NS,
			      .to_ns = course->woken_ns + ONE_CALL_NS };
	if (track)
		EACH_IN_RANGE(at, track, &near)
			if (at.row->tid == woken_tid)
				return at.row->stack;
	return 0;
}

/* The whole wait is blamed on the thread that ended it. */
static bool add_untracked(void *user, const struct wait *wait)
{
	struct untracked *scan = user;
	struct untracked_lock lock = untracked_lock_of(scan->purposes, wait);
	if (!lock.id)
		return true;
	struct wait_course course = wait_course(scan->blame->holders.reader.store, wait);
	struct wait_total total = { .subject = lock.id,
				    .kind = wait->track->name,
				    .lock = lock,
				    .ns = wait_weighed_ns(wait) };
	struct map_slot *last = map_insert(&scan->last_stacks, lock.id);
	if (!last || !add_waiting(scan->blame, &total))
		return false;
	if (!course.waker)
		return true;
	uint32_t stack = stack_of_wake_up(&course, wait->track->task->def.tid);
	last->number = stack ? stack : last->number;
	total.process = course.waker->process;
	total.thread = course.waker;
	total.tid = course.waker->def.tid;
	total.stack = (uint32_t)last->number;
	total.ns = course.asleep_ns;
	return add_holder(scan->blame, total, !stack && total.stack);
}

bool blame_gather(const struct store *store, const struct query *query,
		  const struct purposes *purposes, struct blame *blame)
{
	*blame = (struct blame){ .holders = { { store, query, .effort = EFFORT_CHEAP },
					      .is_of_holders = true },
				 .estimated = waits_are_estimated(store, query, NULL) };
	bool ok = purposes != NULL;
	const struct track *skips = skips_track(store);
	VEC_EACH(track, &store->tracks)
		if (ok && track_is_lock(*track)) {
			blame->estimated |= (*track)->def.estimated;
			ok = add_track(blame, skips, *track);
		}
	struct query any_waiter = *query;
	any_waiter.filter = (struct filter){ .wait_objects = query->filter.wait_objects };
	struct untracked scan = { blame, .purposes = purposes };
	ok = ok && waits_visit(store, &any_waiter, WAITS_ALL & ~WAITS_IO, add_untracked, &scan);
	map_free(&scan.last_stacks);
	blame->estimated |= blame->has_readers;
	return ok && wait_totals_by_site(&blame->holders);
}

void blame_free(struct blame *blame)
{
	wait_totals_free(&blame->holders);
	map_free(&blame->waited);
}
