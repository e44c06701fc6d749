/*
 * Keeps the store's tasks, their tracks and their address spaces up to date as the target's threads
 * come and go. Live runs and imported files both use it.
 */
#pragma once

#include "ingest/tracks.h"
#include "target/target.h"
#include "unwind/stacks.h"

/* Call for every event. `is_here` says that the thread is alive on this machine now. */
void task_updates_apply(struct tracks *tracks, struct stacks *stacks,
			const struct target_event *event, bool is_here);
/* Call for an END as well, after the thread's last records have been emitted. */
void task_updates_end(struct tracks *tracks, struct stacks *stacks,
		      const struct target_event *event);
