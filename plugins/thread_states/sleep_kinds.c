/*
 * A switch record does not say whether a sleep is uninterruptible. So /proc is sampled, and each
 * finding holds for the thread's sleeps until the next: an estimate, but one without bias.
 */
#include <string.h>

#include "states.h"

#define MOST_LOOKS 8 /* in one round, however many threads there are */
/* Records lag by less than this. A thread that has not changed for so long is left alone. */
#define SETTLED_NS (300 * MS)

static bool needs_look(const struct thread *thread, int64_t now_ns)
{
	if (thread->slice.state == UNKNOWN || thread->sighting_count == MOST_SIGHTINGS)
		return false;
	return is_asleep(thread->slice.state)
		       ? thread->seen_ns - thread->slice.start_ns < SETTLED_NS
		       : now_ns - thread->slept_ns < SETTLED_NS;
}

static void sight(struct states *states, struct thread *thread, int64_t time_ns)
{
	thread->seen_ns = time_ns;
	if (slices_look(states, thread, LANETOP_STATUS_STATE) && is_asleep(thread->seen.state) &&
	    thread->seen.state != thread->sighted_kind) {
		thread->sighted_kind = thread->seen.state;
		thread->sightings[thread->sighting_count++] =
			(struct sighting){ time_ns, thread->seen.state };
	}
}

void sightings_take(struct states *states, int64_t now_ns)
{
	size_t looks = 0;
	for (size_t passed = 0; passed < states->count && looks < MOST_LOOKS; passed++) {
		struct thread *thread = states->threads[states->next_sighted++ % states->count];
		if (needs_look(thread, now_ns)) {
			sight(states, thread, now_ns);
			looks++;
		}
	}
	/* Waking up costs more than looking. */
	states->sighting = looks > 0;
	states->host->set_period(states->host, looks ? states->poll_ns : 1000 * MS);
}

void sightings_catch_up(struct states *states, struct thread *thread, int64_t time_ns)
{
	if (states->method != BY_SWITCHES || !needs_look(thread, time_ns))
		return;
	if (!states->sighting)
		states->host->set_period(states->host, states->poll_ns);
	states->sighting = true;
	/* The first sleep after a long run has not been sighted, and is about to be emitted. */
	if (is_asleep(thread->slice.state) && !thread->emitted &&
	    time_ns - thread->seen_ns > SETTLED_NS)
		sight(states, thread, time_ns);
}

void sightings_apply(struct states *states, struct thread *thread, int64_t time_ns)
{
	while (thread->sighting_count && thread->sightings[0].time_ns <= time_ns) {
		struct sighting sighting = thread->sightings[0];
		memmove(thread->sightings, thread->sightings + 1,
			--thread->sighting_count * sizeof(sighting));
		thread->sleep_kind = sighting.state;
		if (!is_asleep(thread->slice.state) || thread->slice.state == sighting.state)
			continue;
		if (thread->emitted)
			slices_enter(states, thread,
				     (struct slice){ sighting.state, -1,
						     .start_ns = MAX(sighting.time_ns,
								     thread->slice.start_ns) });
		else
			thread->slice.state = sighting.state;
	}
}
