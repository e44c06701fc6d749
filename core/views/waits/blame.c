#include "views/waits/blame.h"

#include "query/tracks.h"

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

/* A track that was made by polling has no releases, so each of its steps is a hold of its own. */
static struct hold find_hold(const struct track *track, struct cursor at)
{
	struct hold hold = { .end = at };
	do {
		hold.owner = hold.owner ? hold.owner : owner_in(hold.end.row);
		cursor_next(&hold.end);
	} while (!track->def.estimated && hold.end.row && hold.end.row->state != STATE_NONE &&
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

static bool add_step(struct blame *blame, const struct track *track, const struct hold *hold,
		     const struct cursor *at)
{
	const struct store *store = blame->holders.reader.store;
	const struct query *query = blame->holders.reader.query;
	const struct row *step = at->row;
	int64_t length_ns = query_step_ns(query, at);
	if (length_ns <= 0 || !(step->value >= 1 && step->value * (double)length_ns < 0x1p56) ||
	    !filter_has_object(&query->filter, store, step))
		return true;
	struct holder holder = holder_in(hold, step);
	uint64_t lock = lock_identity(store, track->task, step->address, step->time_ns);
	struct wait_total total = { .subject = lock,
				    .process = track->task,
				    .thread = thread_last_with(store, holder.tid, step->time_ns),
				    .tid = holder.tid,
				    .label = step->label,
				    .stack = holder.stack,
				    .address = step->address,
				    .ns = (int64_t)step->value * length_ns };
	struct map_slot *slot = map_insert(&blame->waited, lock);
	if (!slot)
		return false;
	slot->number += (uint64_t)total.ns;
	blame->waited_ns += total.ns;
	if (!holder.tid ||
	    (total.thread && !track->def.estimated && waits_itself(total.thread, step)))
		return true;
	blame->blamed_ns += total.ns;
	total.group = hash_bytes(lock, &total.tid, sizeof(total.tid));
	total.borrowed_ns = holder.borrowed ? total.ns : 0;
	/* A holder that has ended can still be to blame. */
	struct query ever = { .to_ns = FOREVER, .filter = query->filter };
	return !query_has_task(&ever, total.thread ? total.thread : track->task) ||
	       wait_totals_add(&blame->holders, &total);
}

static bool add_track(struct blame *blame, const struct track *track)
{
	const struct query *query = blame->holders.reader.query;
	bool ok = true;
	struct cursor at = series_from(&track->series, query->from_ns);
	while (ok && at.row && at.row->time_ns < query->to_ns && !query_is_cancelled(query)) {
		struct hold hold = find_hold(track, at);
		for (; ok && at.row != hold.end.row; cursor_next(&at))
			ok = at.row->state == STATE_NONE || add_step(blame, track, &hold, &at);
	}
	return ok;
}

bool blame_gather(const struct store *store, const struct query *query, struct blame *blame)
{
	*blame = (struct blame){ .holders.reader = { store, query, .effort = EFFORT_CHEAP },
				 .estimated = waits_are_estimated(store, query, NULL) };
	bool ok = true;
	VEC_EACH(track, &store->tracks)
		if (ok && track_is_lock(*track)) {
			blame->estimated |= (*track)->def.estimated;
			ok = add_track(blame, *track);
		}
	return ok && wait_totals_by_site(&blame->holders);
}

void blame_free(struct blame *blame)
{
	wait_totals_free(&blame->holders);
	map_free(&blame->waited);
}
