/*
 * A switch record does not say whether a sleep is uninterruptible. So /proc is sampled, and each
 * finding holds for the thread's sleeps until the next: an estimate, but one without bias.
 */
#include <string.h>

#include "states.h"

#define MOST_LOOKS 8 /* in one round, however many threads there are */
/* Records lag by less than this, so a sleep that has been sighted this long after it began is
 * settled. */
#define LONG_SLEEP_NS (300 * MS)

static bool needs_look(const struct thread *thread)
{
	return thread->sighting_count < MOST_SIGHTINGS &&
	       !(is_asleep(thread->slice.state) &&
		 thread->seen_ns - thread->slice.start_ns > LONG_SLEEP_NS);
}

void sightings_take(struct states *states, int64_t now_ns)
{
	for (size_t passed = 0, looks = 0; passed < states->count && looks < MOST_LOOKS; passed++) {
		struct thread *thread = states->threads[states->next_sighted++ % states->count];
		if (thread->slice.state == UNKNOWN || !needs_look(thread))
			continue;
		looks++;
		if (!slices_look(states, thread, LANETOP_STATUS_STATE))
			continue;
		thread->seen_ns = now_ns;
		if (is_asleep(thread->seen.state) && thread->seen.state != thread->sighted_kind) {
			thread->sighted_kind = thread->seen.state;
			thread->sightings[thread->sighting_count++] =
				(struct sighting){ now_ns, thread->seen.state };
		}
	}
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
