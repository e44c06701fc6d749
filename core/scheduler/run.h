/*
 * The parts of the core that a live run is made of. The scheduler and every plugin's host functions
 * work with them. [holds the scheduler's lock]
 */
#pragma once

#include "ingest/tracks.h"
#include "perf/perf.h"
#include "scheduler/options.h"
#include "symbols/names.h"
#include "tracefs/uprobes.h"

struct run {
	struct scheduler_options options;
	struct target *target;
	_Atomic enum run_state state; /* may be read without the lock */
	int epoll_fd;
	struct map watches; /* by descriptor */
	struct journal *journal;
	struct tracks *tracks;
	struct stacks *stacks;
	struct names *names; /* the symbol tables that the extensions use */
	struct trace_service *trace_service;
	struct uprobes uprobes;
	struct perf *perf; /* NULL if the kernel refuses perf events */
	struct error perf_refusal;
};

/* Set the options and the target before. Call run_close afterwards, after a failure too. */
int run_open(struct run *run, struct store *store);
void run_close(struct run *run);

/*
 * Makes the collector call `ready` whenever the descriptor is readable, or with NULL no longer.
 * `owner` is the source of a plugin, or 0 for the core.
 */
int run_watch(struct run *run, uint32_t owner, int fd, void (*ready)(void *user, int32_t fd),
	      void *user);
void run_unwatch_all(struct run *run, uint32_t owner);
/* Call for each descriptor that epoll_fd reports. */
void run_call_watch(const struct run *run, int fd);

static inline bool run_has_started(const struct run *run)
{
	return journal_origin_ns(run->journal) != FOREVER;
}
