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

/* What is asked of all events together. Each follows it as far as its users permit. */
struct event_plan {
	bool is_on_cpus;        /* LANETOP_PERF_MAY_MOVE: on whole CPUs, and not on threads */
	bool is_skipping;       /* LANETOP_PERF_MAY_SKIP: closed */
	uint32_t period_factor; /* LANETOP_PERF_MAY_LOWER_RATE: sampled so many times less often */
};

/* What the kernel has done for events inside the target's threads. Each item includes the next. */
struct event_work {
	uint64_t records, samples, stacks;
	/* These are about the samples. */
	uint64_t interrupts, traps, observed, copied_bytes, clock_ns;
};

/* By what can be done to make the work less. */
enum work_kind {
	WORK_SKIPPABLE,
	WORK_OF_SAMPLES,
	WORK_OTHER,
	WORK_KINDS
};

/* Events on whole CPUs also make the kernel write records for other programs. */
struct machine_work {
	struct event_work of_target[WORK_KINDS], of_others[WORK_KINDS];
};

/* The records for plugins that one record of the kernel gives, each with its event. */
struct decoded {
	size_t count;
	const struct event *events[7];
	struct lanetop_perf_record records[7];
	struct lanetop_call call; /* a record may point to this */
};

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
/* Adds the event's count so far to *count. Returns -EAGAIN while it cannot go on counting. */
int event_count(const struct events *events, const struct event *event, uint64_t *count);
/* Changes most_per_second, if the event has such a limit. */
void event_set_rate(struct event *event, uint32_t most_per_second);

/* Decodes a sample or a switch record, and unwinds its stack. */
void events_decode(struct events *events, const struct perf_event_header *header,
		   const struct record_origin *origin, struct decoded *out);
/* Gives the work since the last call. */
struct machine_work events_take_work(struct events *events);

/* Whether the kernel looks for events at each context switch; see attr_open_idle. */
bool events_slow_every_switch(const struct events *events);
/* Whether a clock is sampled on the threads, so that its timer is set at each of their switches. */
bool events_have_thread_timer(const struct events *events);

struct event_plan events_plan(const struct events *events);
/* Opens and closes descriptors as the plan asks. Returns the time from which it holds. */
int64_t events_set_plan(struct events *events, struct event_plan plan);

/* Starts or stops all events except that of STREAM_TASKS. */
void events_enable(struct events *events, bool enable);
/*
 * Call after each delivery. Keeps events to their budgets, and fits their copies of the stack to
 * the stacks that they have met.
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
