/* What the files of the thread_states plugin share. */
#ifndef THREAD_STATES_STATES_H
#define THREAD_STATES_STATES_H

#include <lanetop/perf.h>
#include <lanetop/tasks.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/param.h>

#include "common/clocks.h"

#define RUNNING LANETOP_STATE_RUNNING
#define RUNNABLE LANETOP_STATE_RUNNABLE
#define SLEEPING LANETOP_STATE_SLEEPING
#define BLOCKED LANETOP_STATE_BLOCKED
#define UNKNOWN 0

#define NO_PRIORITY (-1000)
#define MOST_SIGHTINGS 16

enum method {
	BY_TRACEPOINTS,
	BY_SWITCHES,
	BY_POLLING
};

struct slice {
	uint32_t state;
	int32_t cpu;
	int32_t waker;
	int64_t start_ns;
};

/* A look at /proc that found the thread asleep, kept until the records have reached its time. */
struct sighting {
	int64_t time_ns;
	uint32_t state;
};

struct thread {
	uint32_t task, track;
	int32_t tid;
	size_t index;
	int32_t priority;

	/* The newest slice waits to be emitted, since later records can correct or complete it. */
	struct slice slice;
	bool emitted;
	struct lanetop_task_status seen; /* in /proc, at seen_ns if that is not 0 */
	int64_t seen_ns;

	uint32_t sleep_kind; /* what its next sleep is taken for */
	bool woken_early;    /* a wake-up came while it still ran */
	int32_t early_waker;
	struct sighting sightings[MOST_SIGHTINGS];
	size_t sighting_count;
	uint32_t sighted_kind;
	int64_t slept_ns; /* when it last went to sleep */

	int64_t owed_running_ns,
		owed_runnable_ns; /* counted by the kernel, and not yet in a slice */
};

struct cpu_lane {
	uint32_t track;
	const struct thread *runner;
	int64_t busy_until_ns;
};

struct states {
	const struct lanetop_host *host;
	const struct lanetop_tasks *tasks;
	const struct lanetop_perf *perf;
	enum method method;
	uint32_t estimated;
	bool collecting;
	int64_t blind_until_ns;
	int64_t poll_ns, polls;

	struct thread **threads;
	size_t count, capacity;
	size_t next_sighted;
	bool sighting; /* /proc is being polled at the full rate */
	struct cpu_lane *cpus;
	size_t cpu_count;
	struct lanetop_perf_field prev_pid, prev_prio, prev_state, woken_pid, woken_prio, irq_flags;
};

/* slices.c */
int slices_open(struct states *states);
struct thread *slices_add_thread(struct states *states, const struct lanetop_task_event *event);
void slices_remove_thread(struct states *states, struct thread *thread);
/* Begins a slice. An UNKNOWN one is a hole, unless it is given a state before it is emitted. */
void slices_enter(struct states *states, struct thread *thread, struct slice slice);
void slices_flush(struct states *states, struct thread *thread);
void slices_put_on_cpu(struct states *states, const struct thread *thread, int32_t cpu,
		       int64_t time_ns);
void slices_clear_cpu(struct states *states, struct cpu_lane *lane, int64_t time_ns);
bool slices_look(struct states *states, struct thread *thread, uint32_t parts);

/* switches.c: from the kernel's records. */
int switches_open(struct states *states, bool with_tracepoints, const char **refusal);
void switches_on_task(struct states *states, struct thread *thread,
		      const struct lanetop_task_event *event);
void switches_restart(struct states *states, int64_t time_ns);
void switches_settle(struct states *states, int64_t time_ns, bool last);

/* sightings.c: tells blocked from sleeping where the records do not. */
void sightings_take(struct states *states, int64_t now_ns);
void sightings_catch_up(struct states *states, struct thread *thread, int64_t time_ns);
void sightings_apply(struct states *states, struct thread *thread, int64_t time_ns);

/* polling.c: from /proc alone. */
void polling_collect(struct states *states, int64_t now_ns);
void polling_on_task(struct states *states, struct thread *thread,
		     const struct lanetop_task_event *event);

static inline bool is_asleep(uint32_t state)
{
	return state == SLEEPING || state == BLOCKED;
}

#endif
