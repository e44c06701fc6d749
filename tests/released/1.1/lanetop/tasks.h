/*
 * The "tasks" extension. It tells a plugin when the target's threads start, change their names,
 * call exec and end.
 */
#ifndef LANETOP_TASKS_H
#define LANETOP_TASKS_H

#include <lanetop/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LANETOP_EXTENSION_TASKS "tasks"

#define LANETOP_TASK_FOUND 1 /* the thread existed already, and its state is not known */
#define LANETOP_TASK_BORN 2  /* thread `by_tid` has just created the thread */
#define LANETOP_TASK_RENAME 3
#define LANETOP_TASK_EXEC 4 /* the thread has called exec, and is running on `cpu` */
#define LANETOP_TASK_END 5  /* the thread's last event; after it, its id and tracks are invalid */

/* This flag says that lanetop does not follow all the threads, children or CPUs of the process. */
#define LANETOP_TASK_PARTIAL 1U

struct lanetop_task_event {
	uint32_t size;
	uint32_t type;
	int64_t time_ns;
	uint32_t task;    /* the thread's id, which unlike a tid is never reused */
	uint32_t process; /* an id of the same kind for the thread's process */
	int32_t pid;
	int32_t tid;
	int32_t by_tid;
	int32_t cpu; /* -1 if it is not known */
	const char *name;
	uint32_t flags;
	uint32_t reserved;
};

#define LANETOP_STATUS_STATE 1U /* state, cpu and priority; reading them takes about 7 us */
#define LANETOP_STATUS_TIMES 2U /* running_ns and what follows it; this takes about 3 us */

struct lanetop_task_status {
	uint32_t size;
	uint32_t state;     /* RUNNABLE includes running, since /proc does not tell them apart */
	int32_t cpu;        /* the CPU on which the thread last ran */
	int32_t priority;   /* the scheduler's number: 120 is normal, and lower is more urgent */
	int64_t running_ns; /* since the thread began; up to one tick behind while it runs */
	int64_t runnable_ns;
	int64_t switches; /* since level 2: how often the thread has been given a CPU */
};

struct lanetop_tasks {
	uint32_t size;
	uint32_t reserved;
	/*
	 * Asks for task events. Call it in `open`. Once `open` has returned, each living thread is
	 * announced with a FOUND event.
	 */
	void (*watch)(const struct lanetop_host *host,
		      void (*callback)(void *user, const struct lanetop_task_event *event),
		      void *user);
	/* Stores a pointer with a thread. `data` returns it until the thread's END is delivered. */
	int32_t (*set_data)(const struct lanetop_host *host, uint32_t task, void *data);
	void *(*data)(const struct lanetop_host *host, uint32_t task);
	/* Reads the LANETOP_STATUS_ `parts` from /proc. Returns -ESRCH if the thread is gone. */
	int32_t (*status)(const struct lanetop_host *host, uint32_t task, uint32_t parts,
			  struct lanetop_task_status *status);
	/*
	 * The fields of tracepoints hold the kernel's own thread ids, which differ from ours when
	 * we run inside a PID namespace. `pair` tells the host the kernel's id of a task. `find`
	 * returns the task that has a kernel's id, or 0.
	 */
	void (*pair)(const struct lanetop_host *host, uint32_t task, int32_t kernel_tid);
	uint32_t (*find)(const struct lanetop_host *host, int32_t kernel_tid);
};

#ifdef __cplusplus
}
#endif

#endif
