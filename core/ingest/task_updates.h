/* Keeps the store's tasks, their tracks and their address spaces in step with a target. */
#ifndef INGEST_TASK_UPDATES_H
#define INGEST_TASK_UPDATES_H

#include "ingest/tracks.h"
#include "target/target.h"
#include "unwind/stacks.h"

/* For every event. `is_here` says that the thread lives on this machine now. */
void task_updates_apply(struct tracks *tracks, struct stacks *stacks,
			const struct target_event *event, bool is_here);
/* For an END, once the thread's last records have been emitted. */
void task_updates_end(struct tracks *tracks, struct stacks *stacks,
		      const struct target_event *event);

#endif
