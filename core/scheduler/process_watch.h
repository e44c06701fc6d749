/*
 * Records each process's parent, user, nice value, command line and CPU time, on the tracks
 * ROLE_PROCESS and ROLE_PROCESS_POLLS. [holds the scheduler's lock]
 */
#pragma once

#include "scheduler/run.h"

/* Set `run`, and zero the rest. */
struct process_watch {
	struct run *run;
	int64_t due_ns;        /* when process_watch_poll should next be called */
	struct map processes;  /* by id */
	struct map user_names; /* by uid */
};

void process_watch_free(struct process_watch *watch);
/* Call this for every event of the target, after task_updates_apply. */
void process_watch_on_task(struct process_watch *watch, const struct target_event *event);
/* Records what has changed since the last poll, at the given time. */
void process_watch_poll(struct process_watch *watch, int64_t time_ns);
