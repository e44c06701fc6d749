/* Passes the target's task events to ingest and to the plugins. [holds the scheduler's lock] */
#pragma once

#include "scheduler/run.h"

/* The target's listener. `user` is the scheduler. */
void task_events_dispatch(void *user, const struct target_event *event);
/* Tells a plugin that has just opened about every living thread. */
void task_events_announce_existing(struct instance *instance, int64_t time_ns);
