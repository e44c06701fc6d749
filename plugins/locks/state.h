/*
 * The threads, processes and waits that the locks plugin follows. Each part of the plugin declares
 * its functions in its own header, and the calls between the parts run one way:
 *
 *   events -> observations, futex_calls -> waits -> contention, fd_names -> objects, call_sites
 *   observations -> wait_poller -> thread_poll
 */
#pragma once

#include "base/vec.h"
#include "calls.h"
#include "common/host.h"
#include "common/task_table.h"

/*
 * Where the plugin learns of waits. The order is that of the option "source", from best to worst.
 */
enum method {
	BY_TRACEPOINTS, /* the kernel reports every wait, and every release that wakes a waiter */
	BY_SWITCHES,    /* the kernel reports every wait, but the holders of locks are polled */
	BY_POLLING      /* everything is polled from /proc */
};

/* A track that is lent to one lock at a time, for the locks that have no track of their own. */
struct spare_track {
	uint32_t id;
	bool is_busy;
};

struct process {
	struct task task;
	uint64_t image; /* identifies the address space, so it changes at an exec */
	bool has_objects;
	VEC(struct spare_track) spare_tracks;
};

struct wait {
	int64_t start_ns;
	struct lanetop_call call;
	struct call_site site;
	enum wait_kind kind;
	uint64_t address; /* the address of the object that the thread waits for, or 0 */
	uint32_t label;
	int32_t owner;       /* the thread that must act to end the wait, or 0 */
	uint32_t flags;      /* the flags for the wait's records */
	uint64_t timeslices; /* from the latest observation of the wait */
	bool continues;      /* it is the rest of the wait that was cut */
	bool is_settled;     /* two polls in a row saw the same wait and the same futex memory */
};

enum activity {
	UNSEEN, /* nothing has been learnt about the thread since its `since_ns` */
	AWAKE,
	WAITING
};

struct thread {
	struct task task;
	struct process *process;
	int32_t inner_tid; /* its tid in its own PID namespace, or 0 until that is needed */
	uint32_t tracks[WAIT_KINDS], wake_ups;
	enum activity activity;
	int64_t since_ns; /* observations from before this time are ignored */
	/* The skipped stretch at whose start its last wait was ended, though it may have gone on.
	 */
	int64_t cut_ns;
	bool is_unconfirmed; /* its wait may have ended unseen, at the end of a skipped stretch */

	/* The newest wait is emitted late, because a poll may still add details to it. */
	struct wait wait;
	bool is_emitted;
	struct object *lock; /* the lock among whose waiters the thread is counted, or NULL */
	bool is_counted_by_records; /* and not by polls; this matters only with BY_SWITCHES */

	/*
	 * These come from the samples that the kernel takes just before the thread is switched out.
	 */
	struct lanetop_call call;
	int64_t call_ns;
	struct call_site site; /* its stack is 0 if no sample with a stack came */

	bool has_left_cpu; /* to wait; the sample with the stack may still follow */

	/* These two are 0 unless futex calls are traced. */
	int64_t entered_ns; /* when the thread entered the futex call */
	int64_t woke_ns;    /* when it got a CPU again, if its wait has not been ended yet */
};

struct locks {
	const struct lanetop_host *host;
	const struct lanetop_tasks *tasks;
	const struct lanetop_stacks *stacks;
	enum method method;
	bool is_collecting;
	bool is_skipping;         /* the host gives no records of switches for now */
	int64_t sampled_since_ns; /* the end of the last skipped stretch, or 0 */
	int64_t blind_until_ns;   /* records before this time are ignored, because some were lost */
	int64_t quiet_until_ns;   /* no observation is due up to this time */
	struct task_table table;
	uint64_t last_image;

	struct map objects, labels;
	size_t own_track_count; /* how many of the objects have a track of their own */
	size_t sweep_at;        /* idle objects are freed when there are this many objects */

	/* Each of these is private to its part of the plugin. */
	struct events *events;
	struct wait_poller *poller;
	struct cached_site *site_cache;
	struct fd_names *fd_names;
};

/* Returns the thread that a record is about. Returns NULL if the record must be ignored. */
static inline struct thread *thread_of_record(const struct locks *locks,
					      const struct lanetop_perf_record *record)
{
	return !record->task || locks->is_skipping || record->time_ns < locks->blind_until_ns
		       ? NULL
		       : locks->tasks->data(locks->host, record->task);
}
