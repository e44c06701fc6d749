/*
 * The threads that the plugin follows, what /proc last said about each, and the way to the host's
 * state machine. Every source of states builds on this file.
 */
#pragma once

#include <lanetop/tasks.h>
#include <lanetop/thread_state.h>

#include "base/map.h"
#include "base/system.h"
#include "switch_time.h"

#define UNKNOWN LANETOP_STATE_UNKNOWN
#define RUNNING LANETOP_STATE_RUNNING
#define RUNNABLE LANETOP_STATE_RUNNABLE
#define SLEEPING LANETOP_STATE_SLEEPING
#define BLOCKED LANETOP_STATE_BLOCKED

/* How far the kernel's totals for a thread were ahead of lanetop's, at one moment. */
struct lead {
	int64_t time_ns; /* 0 if the lead is not known */
	int64_t running_ns, runnable_ns;
};

struct thread {
	uint32_t task;
	int32_t kernel_tid;                       /* the one that the host has been told, or 0 */
	const struct lanetop_thread_slice *slice; /* its newest slice, inside the machine */
	struct lanetop_task_status polled;        /* what /proc said at polled_ns */
	int64_t polled_ns;                        /* 0 if `polled` is out of date */
	int64_t slept_ns;                         /* when the thread last went to sleep */
	bool blocks; /* the last poll that found the thread asleep found it blocked */
	/* Time that the kernel has counted, and that is not in a slice yet. It can be negative. */
	int64_t owed_running_ns, owed_runnable_ns;
	struct switch_time switch_time;

	/* The rest is for skipped stretches. */
	struct lanetop_task_status
		at_skip;  /* has a size if it was read at the start of the next one */
	struct lead lead; /* at the start of the current sampled stretch */
	int64_t unseen_switches, emitted_switches; /* those that no slice stands for */
	uint32_t switches_track;
};

struct threads {
	const struct lanetop_host *host;
	const struct lanetop_tasks *tasks;
	const struct lanetop_thread_state *states;
	struct lanetop_state_machine *machine;
	struct map by_task;
	int64_t poll_period_ns;
	bool has_tracepoints;
	bool is_skipping; /* the host gives no records of switches for now */
};

/*
 * Passes an event to the state machine. The time may be followed by further members of struct
 * lanetop_thread_event: SUBMIT(threads, SWITCH_IN, task, time_ns, .cpu = cpu).
 */
#define SUBMIT(threads, event_type, task_id, ...)                                               \
	(threads)->states->submit(                                                              \
		(threads)->machine,                                                             \
		&(struct lanetop_thread_event){ sizeof(struct lanetop_thread_event),            \
						LANETOP_THREAD_##event_type, .task = (task_id), \
						.time_ns = __VA_ARGS__ })

/*
 * Reads the LANETOP_STATUS_ `parts` from /proc into thread->polled, and tells the machine the
 * thread's priority. Returns false if the thread is gone.
 */
bool threads_poll(struct threads *threads, struct thread *thread, uint32_t parts);
/* Makes the state of every thread unknown from `from_ns`, at least until `until_ns`. */
void threads_forget_states(struct threads *threads, int64_t from_ns, int64_t until_ns);

static inline bool is_asleep(uint32_t state)
{
	return state == SLEEPING || state == BLOCKED;
}
