/* Records the pauses of garbage collectors, with one track for each process. [collector] */
#pragma once

#include "scheduler/run.h"

/* Set `run`, and zero the rest. */
struct pause_watch {
	struct run *run;
	struct map processes;
};

/* Records the pauses that are known to have ended by a time. */
void pause_watch_poll(struct pause_watch *watch, int64_t until_ns);
/* Call this before the unwinder hears of the event. */
void pause_watch_on_task(struct pause_watch *watch, const struct target_event *event);
void pause_watch_free(struct pause_watch *watch);
