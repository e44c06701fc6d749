/*
 * The "thread_state" extension: the state machine that turns scheduling events into each thread's
 * running, runnable, sleeping and blocked slices, and into a lane for each CPU. A plugin only
 * reports what it has seen. The machine declares the tracks and emits the records in the plugin's
 * name. lanetop uses the same machine for the files of other tools.
 */
#ifndef LANETOP_THREAD_STATE_H
#define LANETOP_THREAD_STATE_H

#include <lanetop/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LANETOP_EXTENSION_THREAD_STATE "thread_state"

/* The `state` of a thread about which nothing is known. That time is a hole in its track. */
#define LANETOP_STATE_UNKNOWN 0

/*
 * Event types. A thread's events must come in time order, and its first one must be FOUND or BORN.
 * Unknown types, and events of unknown threads, are skipped.
 */
/* The thread `tid` exists, in a state that is not known yet. */
#define LANETOP_THREAD_FOUND 1
/* The thread `tid` has been created by the thread `by_tid`, and is runnable. */
#define LANETOP_THREAD_BORN 2
/* The thread has ended. This is its last event. */
#define LANETOP_THREAD_END 3
/*
 * The thread starts to run on `cpu`. If its state was not known, the time up to this event is given
 * the state `state`.
 */
#define LANETOP_THREAD_SWITCH_IN 4
/*
 * The thread is about to leave its CPU in the state `state`, with the optional `stack`. This is for
 * sources that learn these details from one record, and the exact time from a later one.
 */
#define LANETOP_THREAD_LEAVING 5
/*
 * The thread leaves `cpu`, in the state `state`. If `state` is 0, the machine uses the state of the
 * LEAVING event just before, or else that of the last SLEEP_KIND event, or else SLEEPING.
 */
#define LANETOP_THREAD_SWITCH_OUT 6
/*
 * The thread `by_tid`, or an interrupt if that is 0, wakes the thread. This event may come just
 * before the SWITCH_OUT of the sleep that it ends. If the thread's state was not known, the time up
 * to this event is given the state `state`.
 */
#define LANETOP_THREAD_WAKE_UP 7
/*
 * The thread was seen in the state `state`, and on `cpu` if it was running. If its state was not
 * known, it has been in this state all along. Otherwise the event changes nothing.
 */
#define LANETOP_THREAD_SEEN 8
/* A poll found that the thread's sleeps are of the kind `state`: SLEEPING or BLOCKED. */
#define LANETOP_THREAD_SLEEP_KIND 9
/* For sources that only poll: the thread enters the state `state`. No CPU's lane changes. */
#define LANETOP_THREAD_POLLED 10
/* For sources that only poll: the thread ran on `cpu` for `running_ns`, before `until_ns`. */
#define LANETOP_THREAD_USED_CPU 11
/* Events may be missing from now to `until_ns`, so no thread's state is known. Needs no `task`. */
#define LANETOP_THREAD_LOSS 12
/*
 * The machine holds back each thread's newest slice, because later events can correct or complete
 * it. This event emits all such slices. It needs no `task`.
 */
#define LANETOP_THREAD_FLUSH 13

#define LANETOP_THREAD_HAS_PRIORITY 1U /* `priority` is set; any event of a thread may have it */
#define LANETOP_THREAD_EXITING 2U      /* on SWITCH_OUT: a sleep is the thread's end, not a state */

struct lanetop_thread_event {
	uint32_t size;
	uint32_t type;
	int64_t time_ns;
	uint32_t task; /* the thread's id from the tasks extension */
	uint32_t state;
	int32_t cpu; /* -1 if it is not known */
	int32_t tid;
	int32_t by_tid;
	int32_t priority;
	uint32_t flags;
	uint32_t stack;
	int64_t until_ns;
	int64_t running_ns;
};

/* A thread's newest slice. */
struct lanetop_thread_slice {
	uint32_t size;
	uint32_t state;
	int64_t start_ns;
	int32_t cpu;         /* -1 unless the thread is running on a known CPU */
	uint32_t is_emitted; /* if so, only an early wake-up can still correct the slice */
	/* The total lengths of the thread's earlier slices in these two states. */
	int64_t earlier_running_ns, earlier_runnable_ns;
};

struct lanetop_state_machine;

struct lanetop_thread_state {
	uint32_t size;
	uint32_t reserved;
	/*
	 * Returns a new machine, or NULL if memory ran out. `estimated` is as in struct
	 * lanetop_track. If `cpus` is not 0, that many CPU lanes are declared at once, and each
	 * thread's track with its first event. Otherwise a track appears with its first slice.
	 */
	struct lanetop_state_machine *(*open)(const struct lanetop_host *host, uint32_t estimated,
					      uint32_t cpus);
	/* The plugin must close its machine, at the latest in its own `close`. */
	void (*close)(struct lanetop_state_machine *machine);
	void (*submit)(struct lanetop_state_machine *machine,
		       const struct lanetop_thread_event *event);
	/* Returns NULL for an unknown thread. The pointer is valid until the thread's END. */
	const struct lanetop_thread_slice *(*slice)(const struct lanetop_state_machine *machine,
						    uint32_t task);
};

/* Returns the state that the field prev_state of the tracepoint sched_switch stands for. */
static inline uint32_t lanetop_state_after_switch(uint64_t prev_state)
{
	if (!(prev_state & 0xff)) /* the higher bits only say that the thread was preempted */
		return LANETOP_STATE_RUNNABLE;
	return prev_state & 0x2 ? LANETOP_STATE_BLOCKED : LANETOP_STATE_SLEEPING;
}

/*
 * Returns `by_tid` for a wake-up tracepoint that fired while the thread `tid` was running. Its
 * field common_flags says whether an interrupt, and not that thread, caused the wake-up.
 */
static inline int32_t lanetop_waker(uint64_t common_flags, int32_t tid)
{
	return common_flags & 0x18 || tid < 0 ? 0 : tid;
}

#ifdef __cplusplus
}
#endif

#endif
