/*
 * The kernel's records about a target, in time order. Records of tasks and mappings keep the target
 * and its address spaces up to date. All other records go to whoever opened their event.
 * [collector]
 */
#pragma once

#include <lanetop/perf.h>

#include "perf/events/context.h"

struct perf;

/* Fails, with the remedy in `error`, where perf events are refused. */
int perf_new(const struct perf_context *context, struct perf **out, struct error *error);
/* Call perf_close for every owner first. */
void perf_free(struct perf *perf);
/* These return the objects that the functions of counting.h and of clients.h take. */
struct counting *perf_counting(const struct perf *perf);
struct clients *perf_clients(const struct perf *perf);

/*
 * Implements `open` of lanetop/perf.h. An owner is the string id of a plugin's name. `error` says
 * what failed, or what was denied.
 */
int perf_open(struct perf *perf, uint32_t owner, const struct lanetop_perf_request *request,
	      struct lanetop_perf_result *result, struct error *error);
/* An `event` of 0 closes all of the owner's events, and its counters too. */
void perf_close(struct perf *perf, uint32_t owner, uint32_t event);

/*
 * These return the moment from which records are delivered, or are no longer delivered. A pause
 * delivers all records up to that moment.
 */
int64_t perf_resume(struct perf *perf);
int64_t perf_pause(struct perf *perf);

/* Call after each delivery, and at the time that this returns, which may be INT64_MAX. */
int64_t perf_limit_overhead(struct perf *perf);
/* Call before a plugin is opened, so that it does not start inside a skipped stretch. */
void perf_stop_skipping(struct perf *perf);

/*
 * Returns whether the records report every task of the target. If they do not, the caller must
 * refresh the target from /proc now and then, and call perf_follow_busy after each refresh.
 */
bool perf_tells_of_all_tasks(const struct perf *perf);
void perf_follow_busy(struct perf *perf, int64_t refreshed_ns);

/* Opens the events on the processes that have been added to the target's roots since its start. */
void perf_attach_new(struct perf *perf);

/* Call perf_deliver at this time, or earlier if the descriptor is readable. */
int64_t perf_due_ns(const struct perf *perf);
int perf_fd(const struct perf *perf);
/*
 * Delivers the records up to a moment ago, or with `now` all records up to this moment.
 * Returns the time up to which the records are complete.
 */
int64_t perf_deliver(struct perf *perf, bool now);
/*
 * Takes the place of perf_deliver when that is due, if the run is neither shown nor recorded. While
 * only samples come, they are then delivered up to half a second late.
 */
int64_t perf_deliver_unless_it_can_wait(struct perf *perf);
