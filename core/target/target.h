/*
 * The processes and threads that are being profiled. Times are on CLOCK_MONOTONIC, or in an
 * imported run on the clock of the file. [collector]
 */
#pragma once

#include <lanetop/tasks.h>

#include "base/map.h"
#include "base/procfs.h"
#include "target/launch.h"

#define UNKNOWN_TASK_NAME "[unknown]"

struct process {
	uint32_t id; /* unlike a pid, it is never used again, not even for a thread */
	int32_t pid;
	int64_t start_ns;
	size_t threads;
	int64_t clock_ns, clock_read_ns; /* its CPU time, and when that was read */
	bool whole;        /* all of its threads belong to the target, not only chosen ones */
	bool has_own_name; /* so it does not take the name of its first thread */
	char name[64];
};

struct thread {
	uint32_t id;
	int32_t tid;
	int32_t kernel_tid; /* its tid in the root PID namespace, or 0 until that is known */
	struct process *process;
	int64_t start_ns;
	int64_t exec_ns; /* when it began to run its program, or 0 if it has had no other */
	int stat_fd, schedstat_fd;
	/* What those two files said last, and the process's CPU clock when each was read. */
	struct proc_stat stat;
	int64_t running_ns, runnable_ns, switches, stat_clock_ns, times_clock_ns;
	int64_t ran_ticks;
	int64_t busy_ns; /* the time of the last refresh that found the thread busy */
	/* For the estimate of the slowdown: the thread's CPU time and switches at its last reading.
	 */
	int64_t metered_ns, metered_switches;
	bool has_new_records;
	/* In an imported run: when the thread began to exit or 0, and when it was last seen. */
	int64_t exit_ns, seen_ns;
	char name[64];
};

struct target_event {
	uint32_t type; /* one of the LANETOP_TASK_ constants */
	int64_t time_ns;
	const struct thread *thread;
	const struct process *forked_from; /* the parent, if a new process is BORN */
	int32_t by_tid;
	int32_t cpu;
};

enum scope {
	SCOPE_TREE, /* the chosen tasks, and the tasks that they start */
	SCOPE_MACHINE,
	SCOPE_CGROUP
};

struct target_options {
	struct launch_options launch; /* a command is launched if this has an argv */
	const char *processes;        /* pids and names, separated by commas */
	const char *threads;
	const char *cgroup;
	const char *app;
	void (*on_waiting)(const char *app);
	bool all;
	bool inherit;
	bool hides_arguments; /* No command line is read, and a launched command is only named. */
};

struct app {
	const char *package; /* NULL unless the target is an app */
	struct map seen;     /* by pid: when the process appeared, or 0 once its name is final */
	int64_t newest_id, full_search_ns;
	bool has_unnamed; /* some process may still take the name of the package */
	bool is_refused;
};

struct target {
	struct launch launch;
	enum scope scope;
	struct buffer cgroup; /* the cgroup's folder */
	struct app app;
	bool inherit;   /* the tasks that the target starts become part of it */
	bool lists_all; /* target_list includes descendants that we may not profile */
	bool in_root_namespace, hides_arguments;
	id_list root_pids, root_tids; /* the roots: tasks that target_start has yet to add */
	struct map threads;           /* by tid */
	struct map threads_by_id, threads_by_kernel_tid;
	struct map processes;  /* by pid */
	struct map other_pids; /* processes that are known not to belong to the target */
	uint32_t last_id;
	uint64_t ended_threads;
	size_t kept_fds; /* how many of the threads' files in /proc are open */
	/* procfs_newest_id at the last scan; and the same, once two scans in a row have seen it. */
	int64_t newest_id, settled_id;
	struct buffer description;
	/* This is called after a thread is added or changed, and before it is freed. */
	void (*listener)(void *user, const struct target_event *event);
	void *user;
};

/* Returns a target without any tasks, or NULL if memory ran out. */
struct target *target_new(void);
void target_close(struct target *target);

/* These add a thread whose tid is not in use. They return NULL if memory ran out. */
struct thread *target_add_found(struct target *target, int32_t pid, int32_t tid, const char *name,
				int64_t time_ns);
/* `parent` is NULL if the thread that created it is not known. */
struct thread *target_add_born(struct target *target, int32_t pid, int32_t tid,
			       const struct thread *parent, int64_t time_ns);
void target_rename(struct target *target, struct thread *thread, const char *name, int64_t time_ns);
/* Gives a process a name that differs from its thread's. Call it while it has one thread. */
void target_name_process(struct target *target, struct thread *thread, const char *name);
/* Renames the thread, and ends all other threads of its process. */
void target_exec(struct target *target, struct thread *thread, const char *name, int64_t time_ns,
		 int32_t cpu);
/* Frees the thread, and its process if that has no other thread. */
void target_end(struct target *target, struct thread *thread, int64_t time_ns);
/* Records the tid that tracepoints use for the thread, which differs inside a PID namespace. */
void target_pair(struct target *target, struct thread *thread, int32_t kernel_tid);

static inline struct thread *target_thread(const struct target *target, int32_t tid)
{
	return map_pointer(&target->threads, (uint32_t)tid);
}
