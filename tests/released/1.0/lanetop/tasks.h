/* The "tasks" extension: the target's threads as they start, rename, exec and end. */
#ifndef LANETOP_TASKS_H
#define LANETOP_TASKS_H

#include <lanetop/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LANETOP_EXTENSION_TASKS "tasks"

#define LANETOP_TASK_FOUND 1 /* it existed already, in a state that is not known */
#define LANETOP_TASK_BORN 2  /* thread `by_tid` has just created it */
#define LANETOP_TASK_RENAME 3
#define LANETOP_TASK_EXEC 4 /* it is running, on `cpu` */
#define LANETOP_TASK_END 5  /* the last event: its id and its tracks take nothing more */

#define LANETOP_TASK_PARTIAL                                                 \
	1U /* not all threads, children and CPUs of its process are followed \
	    */

struct lanetop_task_event {
	uint32_t size;
	uint32_t type;
	int64_t time_ns;
	uint32_t task;    /* never reused, unlike a tid */
	uint32_t process; /* the same kind of id, for the process as a whole */
	int32_t pid;
	int32_t tid;
	int32_t by_tid;
	int32_t cpu; /* -1 if not known */
	const char *name;
	uint32_t flags;
	uint32_t reserved;
};

#define LANETOP_STATUS_STATE 1U /* state, cpu and priority: about 7 us */
#define LANETOP_STATUS_TIMES 2U /* running_ns and runnable_ns: about 3 us */

struct lanetop_task_status {
	uint32_t size;
	uint32_t state;     /* RUNNABLE also stands for running: /proc does not tell them apart */
	int32_t cpu;        /* where it last ran */
	int32_t priority;   /* as the scheduler counts: 120 is normal, lower is more urgent */
	int64_t running_ns; /* since birth; lags by up to a tick while it runs */
	int64_t runnable_ns;
};

struct lanetop_tasks {
	uint32_t size;
	uint32_t reserved;
	/* Call in `open`. Living threads are announced as FOUND when `open` has returned. */
	void (*watch)(const struct lanetop_host *host,
		      void (*callback)(void *user, const struct lanetop_task_event *event),
		      void *user);
	/* Keeps a pointer of the plugin's with a thread, until its END has been delivered. */
	int32_t (*set_data)(const struct lanetop_host *host, uint32_t task, void *data);
	void *(*data)(const struct lanetop_host *host, uint32_t task);
	/* Reads the LANETOP_STATUS_ `parts` from /proc. -ESRCH if the thread is gone. */
	int32_t (*status)(const struct lanetop_host *host, uint32_t task, uint32_t parts,
			  struct lanetop_task_status *status);
	/*
	 * Tracepoint fields hold the kernel's own thread ids, which differ from ours inside a PID
	 * namespace. `pair` teaches the host one; `find` gives the task for one, or 0.
	 */
	void (*pair)(const struct lanetop_host *host, uint32_t task, int32_t kernel_tid);
	uint32_t (*find)(const struct lanetop_host *host, int32_t kernel_tid);
};

#ifdef __cplusplus
}
#endif

#endif
