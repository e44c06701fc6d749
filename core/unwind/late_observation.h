/* Observes a thread long after its stack was copied, which works if it still waits. [any thread] */
#pragma once

#include "runtimes/runtimes.h"

/* Works as runtimes_observe does, but gives NULL unless the thread waits where the copy shows it. */
struct observation *late_observation(struct runtimes *runtimes, int32_t pid,
				     const struct thread_copy *thread);
