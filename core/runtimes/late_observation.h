/* Observes a thread long after its stack was copied, if it has not moved on. [any thread] */
#pragma once

#include "runtimes/runtimes.h"

/* Works as runtimes_observe does, but gives NULL unless the thread is where the copy shows it. */
struct observation *late_observation(struct runtimes *runtimes, int32_t pid,
				     const struct thread_copy *thread);
