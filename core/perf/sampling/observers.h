/*
 * Reads a managed runtime's state within microseconds of a sample. There is one thread for each
 * CPU, and it is pinned there. Each sample wakes it, so it takes the CPU from the sampled thread,
 * which therefore stands still while it is read. [collector]
 */
#pragma once

#include "perf/sampling/drain.h"
#include "runtimes/runtimes.h"

struct observers;

/*
 * Starts the threads, which take over the waiting for the rings of samples and of spare stacks.
 * The arguments must outlive the result. Returns NULL if that fails.
 */
struct observers *observers_start(const id_list *cpus, struct drain *drain,
				  struct runtimes *runtimes);
/* Accepts NULL. */
void observers_stop(struct observers *observers);

/* Gives what was read for a record, in memory from malloc(), or NULL. */
struct observation *observers_take(struct observers *observers, const struct record_origin *origin);
/* Frees what was read for the records up to a time. */
void observers_forget(struct observers *observers, int64_t until_ns);
