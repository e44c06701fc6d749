/*
 * Applies what the wait poller has seen. Without the kernel's records, the observations are the
 * only source of waits. With the records, they add the waits that had already begun when collection
 * started, the stacks that the budget left out, the owners of locks, and deadlocks.
 */
#pragma once

#include "state.h"

/* Applies the observations up to a time, so that they interleave correctly with the records. */
void observations_apply(struct locks *locks, int64_t until_ns);
/*
 * Ends all waits, because nothing is known between these two times. If the plugin is collecting,
 * the poller then reports every wait again. Otherwise the poller pauses.
 */
void observations_restart(struct locks *locks, int64_t from_ns, int64_t until_ns);
