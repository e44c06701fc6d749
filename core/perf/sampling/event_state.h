/* What event_setup.c, event_tuning.c and event_records.c share. Together they are events.h. */
#pragma once

#include "perf/events/thinning.h"
#include "perf/events/wake_filter.h"
#include "perf/go/go_stacks.h"
#include "perf/sampling/descriptors.h"
#include "perf/sampling/events.h"
#include "perf/sampling/observing.h"
#include "perf/sampling/switch_order.h"

enum placement {
	PLACED_NOWHERE,
	PLACED_ON_THREADS,
	PLACED_ON_CPUS
};

/* The things about an event that can change during a run. Each change needs new descriptors. */
struct setup {
	enum placement placement;
	uint32_t stack_bytes;
	uint32_t period_factor;
	uint32_t filter_version; /* that of the filter of wake-ups, or 0 if the event has none */
	bool has_registers;
	bool uses_tracer; /* a BPF program writes the records */
	bool follows_go;  /* samples take what is needed to follow Go from one stack to another */
	bool is_observed; /* each sample wakes an observer */
};

/* What the stacks of an event have needed since its copy of the stack last changed its size. */
struct stack_use {
	uint64_t stacks, deep_stacks, cut_go_stacks;
	size_t most_bytes;
};

struct event {
	struct lanetop_perf_request request; /* that of its first user, without the name */
	size_t users, users_of_calls, users_that_skip, users_that_move, users_that_filter;
	struct event_config config;
	/* events_apply completes `wanted`, and makes it the setup. */
	struct setup setup, wanted;
	struct descriptors *descriptors; /* NULL while the event is placed nowhere */
	/* Closed descriptors whose records may still be in the rings. */
	VEC(struct descriptors *) retired;
	uint64_t former_count; /* what closed descriptors have counted */
	/* While the event is placed nowhere, this keeps the kernel from taking its probe down. */
	int holder_fd;
	/* Once a clock's samples have moved to whole CPUs, these count its time on the threads. */
	struct descriptors *counter;
	bool has_tried_counter;
	struct stack_use use;
	bool has_resized_copy;
	double budget; /* how many more samples most_per_second allows, at budget_ns */
	int64_t budget_ns;
	bool is_over_budget; /* and therefore disabled */
	struct thinning
		thinning; /* applies only on whole CPUs, where the event is cheap to open again */
	uint64_t since_loss; /* its samples, halved at each loss in its stream */
	bool is_uprobe;
	/* For sched_switch, the places of these fields. For any other event they are 0. */
	uint32_t prev_pid_at, prev_state_at, next_pid_at;
	/* For that and sched_waking, the place of the id of the thread that is about to run. */
	uint32_t delayed_pid_at;
};

struct events {
	const struct perf_context *context;
	struct drain *drain;
	VEC(struct event *) list;
	struct map descriptors; /* those of all events, by the kernel's id */
	struct map former_lost; /* by slot: the records that closed descriptors have lost */
	bool expects_go, has_tried_go_stacks;
	struct go_stacks *go_stacks;  /* NULL unless it is needed and permitted */
	struct switch_tracer *tracer; /* the same */
	bool has_tried_tracer;
	struct observing observing;
	struct event_plan plan;
	struct machine_work work;
	int64_t slowed_switches_ns; /* when an event last made the kernel look for events at each
				       switch */
	struct switch_order switch_order;
	struct wake_filter wake_filter;
};

/*
 * Gives new descriptors to each event whose wanted setup differs from the one it has. Returns the
 * time from which they count.
 */
int64_t events_apply(struct events *events);
/* Opens the descriptors that count a clock's time on the threads, and moves its samples. */
void event_move_samples(struct events *events, struct event *event);
void event_enable(struct event *event, bool enable);
/* Turns the event off while it has used up its samples for each second. */
void event_keep_to_budget(struct event *event, int64_t now_ns);
/* Call when a runtime has been found. */
void events_follow_runtimes(void *events);

static inline bool event_may_skip(const struct event *event)
{
	return event->users && event->users_that_skip == event->users;
}

static inline bool event_is_of_switches(const struct event *event)
{
	const struct perf_event_attr *attr = &event->config.attr;
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES;
}

/* Whether this is the target's own sched_switch, with a sample for every switch. */
static inline bool event_traces_switches(const struct event *event)
{
	return event->next_pid_at && event->request.stream == STREAM_EVENTS &&
	       !event->request.most_per_second &&
	       !(event->request.flags & LANETOP_PERF_WANT_ALL_TASKS);
}

/* Whether that event, once it is on whole CPUs, has all that this one would report. */
static inline bool event_repeats_switches(const struct event *event)
{
	bool wants_all = event->request.flags & LANETOP_PERF_WANT_ALL_TASKS;
	return event->request.stream == STREAM_EVENTS && !event->request.most_per_second &&
	       (event->config.attr.context_switch ? !wants_all : event->next_pid_at && wants_all);
}

/* Whether this is sched_waking for all tasks, and its users need only the target's wake-ups. */
static inline bool event_may_filter(const struct event *event)
{
	return event->delayed_pid_at && !event->next_pid_at &&
	       event->request.flags & LANETOP_PERF_WANT_ALL_TASKS &&
	       event->users_that_filter == event->users;
}

static inline bool event_has_free_rate(const struct event *event)
{
	return event->request.flags & LANETOP_PERF_MAY_LOWER_RATE &&
	       event_code_is_clock(&event->config.code);
}
