/*
 * The collector thread's event loop, and the changes of a run's state. Once that thread runs, call
 * these functions only with the scheduler's lock held.
 */
#pragma once

#include "scheduler/run.h"

/* Sets the run's time 0, releases a launched command, and starts the collector thread. */
int collector_start(struct scheduler *scheduler, struct error *error);
/* Pauses collection if it is running, and otherwise resumes it. */
void collector_toggle(struct scheduler *scheduler);
/* Brings the store up to the present, and returns the time up to which the store is complete. */
int64_t collector_sync(struct scheduler *scheduler);
void collector_finish(struct scheduler *scheduler);
