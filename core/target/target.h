/* The processes and threads that are being profiled. Times are on CLOCK_MONOTONIC. */
#ifndef TARGET_TARGET_H
#define TARGET_TARGET_H

#include <lanetop/tasks.h>

#include "base/map.h"
#include "target/launch.h"
#include "target/procfs.h"

struct process {
	uint32_t id;
	int32_t pid;
	int64_t start_ns;
	size_t threads;
	int64_t clock_ns, clock_read_ns; /* its CPU time, and when that was read */
	bool whole; /* all of its threads belong to the target, not only chosen ones */
	char name[64];
};

struct thread {
	uint32_t id;
	int32_t tid;
	int32_t kernel_tid; /* 0 until it is known */
	struct process *process;
	int64_t start_ns;
	int64_t exec_ns; /* or 0 */
	int stat_fd, schedstat_fd;
	/* What those files said last, and its process's CPU clock at the time. */
	struct proc_stat stat;
	int64_t running_ns, runnable_ns, stat_clock_ns, times_clock_ns;
	int64_t ran_ticks;
	int64_t busy_ns; /* the last refresh that found it busy */
	char name[64];
};

struct target_event {
	uint32_t type; /* LANETOP_TASK_ */
	int64_t time_ns;
	const struct thread *thread;
	const struct process *forked_from; /* set when a process is BORN */
	int32_t by_tid;
	int32_t cpu;
};

enum scope {
	SCOPE_TREE, /* chosen tasks, and what they start */
	SCOPE_MACHINE,
	SCOPE_CGROUP
};

struct target_options {
	struct launch_options launch; /* used if it has an argv */
	const char *processes;        /* pids and names, separated by commas */
	const char *threads;
	const char *cgroup;
	const char *app;
	void (*on_waiting)(const char *app);
	bool all;
	bool inherit;
};

struct app {
	const char *package; /* NULL unless the target is an app */
	struct map seen;     /* pid -> when it appeared, or 0 once its name is settled */
	int64_t newest_id, full_search_ns;
	bool has_unsettled, is_refused;
};

struct target {
	struct launch launch;
	enum scope scope;
	struct buffer cgroup; /* its folder */
	struct app app;
	bool inherit;
	bool lists_all; /* also the descendants that may not be profiled */
	bool in_root_namespace;
	id_list root_pids, root_tids; /* what was attached to, until target_start */
	struct map threads;           /* by tid */
	struct map threads_by_id, threads_by_kernel_tid;
	struct map processes; /* by pid */
	struct map strangers; /* pids that were seen not to be ours */
	uint32_t last_id;
	size_t kept_fds;
	int64_t newest_id, settled_id;
	struct buffer description;
	/* Called after a thread is added or changed, and before it is freed. */
	void (*listener)(void *user, const struct target_event *event);
	void *user;
};

/* Launches and holds the command, or checks what is to be attached. */
int target_open(const struct target_options *options, struct target **out, struct error *error);
/* One that holds only what it is told of. NULL if memory ran out. */
struct target *target_new(void);
void target_close(struct target *target);

/* What the kernel reports. An `event` gives the time, the CPU and who did it. */
struct thread *target_add(struct target *target, int32_t pid, int32_t tid, const char *name,
			  struct target_event event);
void target_rename(struct target *target, struct thread *thread, const char *name, int64_t time_ns);
void target_exec(struct target *target, struct thread *thread, int64_t time_ns, int32_t cpu);
void target_end(struct target *target, struct thread *thread, int64_t time_ns);
void target_pair(struct target *target, struct thread *thread, int32_t kernel_tid);

static inline struct thread *target_thread(const struct target *target, int32_t tid)
{
	return map_pointer(&target->threads, (uint32_t)tid);
}

/* discover.c: the same from /proc, for attaching and for when the kernel reports nothing. */
struct task_ids {
	int32_t pid, tid;
};
typedef VEC(struct task_ids) task_list;

/* Appends the threads that belong to the target now, known or not. */
int target_list(struct target *target, task_list *tasks);
/* Adds a thread that is known only by its ids. */
struct thread *target_adopt(struct target *target, int32_t pid, int32_t tid, int64_t time_ns);
/* Adds the threads that are new, and ends and renames the others as /proc says. */
void target_refresh(struct target *target, int64_t time_ns);
/* Adds what was attached to or launched, and everything that belongs to it. */
void target_start(struct target *target, int64_t time_ns);

/* status.c */
int target_read_stat(struct target *target, struct thread *thread, struct proc_stat *stat);
int target_status(struct target *target, struct thread *thread, uint32_t parts,
		  struct lanetop_task_status *status);
void target_close_files(struct target *target, struct thread *thread);
/* Whether any known thread still exists. Usually one read. */
bool target_is_alive(struct target *target);

/* scope.c */
int scope_open(struct target *target, const struct target_options *options, struct error *error);
/* Appends the processes that are in it now. */
int scope_list(const struct target *target, id_list *pids);
/* Whether a process that an event on a whole CPU tells of can be the target's. */
bool target_admits(const struct target *target, int32_t pid);

/* app.c */
/* Returns once the app runs. */
int app_await(struct target *target, const struct target_options *options, struct error *error);
/* Makes roots of its processes that are not yet known, for target_start. False if none is. */
bool app_find(struct target *target);

/* attach.c */
int target_resolve(struct target *target, const struct target_options *options,
		   struct error *error);

/* terminate.c: ends a launched command and its descendants, with SIGKILL after 2 s. */
void target_terminate(struct target *target);

#endif
