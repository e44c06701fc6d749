/* Samples /proc for the kind of each thread's sleep. */
#include "sleep_kinds.h"

#define MOST_POLLS 8 /* in one round, however many threads there are */
/* Records lag by less than this. A thread that has not changed for so long is not polled. */
#define SETTLED_NS (300 * MS)

static bool needs_poll(const struct thread *thread, int64_t now_ns)
{
	if (is_asleep(thread->slice->state))
		return thread->polled_ns - thread->slice->start_ns < SETTLED_NS;
	return thread->slice->state != UNKNOWN && now_ns - thread->slept_ns < SETTLED_NS;
}

/* Returns whether the thread is in another kind of sleep than at the poll before. */
static bool poll_for_change(struct threads *threads, struct thread *thread, int64_t time_ns)
{
	thread->polled_ns = time_ns;
	if (!threads_poll(threads, thread, LANETOP_STATUS_STATE) ||
	    thread->polled.state != (thread->blocks ? SLEEPING : BLOCKED))
		return false;
	thread->blocks = !thread->blocks;
	return true;
}

void sleep_kinds_poll(struct sleep_kinds *kinds, struct threads *threads, int64_t now_ns)
{
	const struct map *all = &threads->by_task;
	const struct map_slot *slot = map_find(all, kinds->last_task);
	size_t polls = 0;
	for (size_t i = 0; i < all->count && polls < MOST_POLLS; i++) {
		slot = map_next(all, slot);
		slot = slot ? slot : map_next(all, NULL);
		struct thread *thread = slot->pointer;
		kinds->last_task = thread->task;
		if (!needs_poll(thread, now_ns) || !VEC_RESERVE(&kinds->waiting, 1))
			continue;
		polls++;
		if (poll_for_change(threads, thread, now_ns))
			kinds->waiting.items[kinds->waiting.count++] =
				(struct polled_sleep){ now_ns, thread->task, thread->polled.state };
	}
	/* Waking the collector costs more than a poll, so it wakes rarely while nothing changes. */
	kinds->is_active = polls > 0;
	threads->host->set_period(threads->host, polls ? threads->poll_period_ns : SECOND);
}

void sleep_kinds_catch_up(struct sleep_kinds *kinds, struct threads *threads, struct thread *thread,
			  int64_t time_ns)
{
	if (!needs_poll(thread, time_ns))
		return;
	if (!kinds->is_active)
		threads->host->set_period(threads->host, threads->poll_period_ns);
	kinds->is_active = true;
	/* The first sleep after a long run has not been polled, and is about to be emitted. */
	if (is_asleep(thread->slice->state) && !thread->slice->is_emitted &&
	    time_ns - thread->polled_ns > SETTLED_NS && poll_for_change(threads, thread, time_ns))
		SUBMIT(threads, SLEEP_KIND, thread->task, time_ns, .state = thread->polled.state);
}

void sleep_kinds_submit(struct sleep_kinds *kinds, struct threads *threads, int64_t time_ns)
{
	while (kinds->waiting.count && kinds->waiting.items[0].time_ns <= time_ns) {
		const struct polled_sleep *first = kinds->waiting.items;
		SUBMIT(threads, SLEEP_KIND, first->task, first->time_ns, .state = first->state);
		VEC_REMOVE(&kinds->waiting, 0, 1);
	}
}
