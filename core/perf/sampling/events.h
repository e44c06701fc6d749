/*
 * The events that are open and write to rings. Each event costs the target time, so requests that
 * are alike share one. [collector]
 */
#pragma once

#include "perf/decode/tracepoint.h"
#include "perf/events/context.h"
#include "perf/sampling/drain.h"

struct events;
struct event;

/* The context and the drain must outlive the result. Returns NULL if memory ran out. */
struct events *events_new(const struct perf_context *context, struct drain *drain);
void events_free(struct events *events);

/*
 * Opens an event for the request's stream, which may also be STREAM_TASKS, or shares one that is
 * open. Adds flags of struct lanetop_perf_result to *result_flags.
 */
int events_open(struct events *events, const struct lanetop_perf_request *request,
		struct event **out, uint32_t *result_flags, struct error *error);
/* Undoes one events_open, whose request had these flags. Accepts a NULL event. */
void events_release(struct events *events, struct event *event, uint32_t flags);
/* Returns NULL if the event is not a tracepoint. */
const struct tracepoint *event_tracepoint(const struct event *event);
/* Adds the event's count so far to *count. */
int event_count(const struct event *event, uint64_t *count);

/*
 * Turns a sample or a switch record into the form that plugins get, and unwinds its stack.
 * record->call may point to `call` afterwards. Returns the record's event, or NULL if the record is
 * not to be delivered.
 */
const struct event *events_decode(struct events *events, const struct perf_event_header *header,
				  const struct record_origin *origin,
				  struct lanetop_perf_record *record, struct lanetop_call *call);

/* Starts or stops all events except that of STREAM_TASKS. */
void events_enable(struct events *events, bool enable);
/*
 * Call after each delivery. Keeps events to their budgets, and makes their samples take
 * more if many stacks are cut.
 */
void events_adjust(struct events *events, int64_t now_ns);
/* Takes lost records of a stream off the budgets of its events. */
void events_charge_loss(struct events *events, enum stream stream, uint64_t count);
/* Adds all records that a slot has ever lost to *lost. Returns false if the kernel cannot tell. */
bool events_read_lost(const struct events *events, size_t slot, uint64_t *lost);

/* These open further descriptors: see descriptors.h. */
void events_add_new_roots(struct events *events);
void events_reopen_on_cpu(struct events *events, size_t cpu_index);
void events_follow_busy_threads(struct events *events, int64_t refreshed_ns);
