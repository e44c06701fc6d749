/*
 * Reads what /proc says about processes and threads. A function that returns int returns 0 or a
 * negative errno, unless its comment says otherwise. [any thread]
 */
#pragma once

#include "base/buffer.h"
#include "base/vec.h"

typedef VEC(int32_t) id_list;

/* The fields of a task's `stat` file that lanetop uses. */
struct proc_stat {
	char name[64];
	char state;
	int32_t parent_pid;
	int32_t priority; /* 120 is normal */
	int32_t nice, cpu;
	int64_t birth_ticks, ran_ticks;
	int64_t reaped_ticks; /* the CPU time of the children that the process has waited for */
	int64_t faults, mapped_bytes, resident_pages;
	bool has_memory; /* false once the task is exiting */
};

/* The time of all CPUs together since the machine started, from /proc/stat. */
struct machine_time {
	int64_t busy_ns;
	int64_t stolen_ns; /* A CPU had work, and a hypervisor did not let it run. */
};

/* The files give times in ticks, which are usually 10 ms long. */
int64_t procfs_ticks_to_ns(int64_t ticks);
/* Parses the first line of /proc/stat. An empty text gives zeros. */
struct machine_time procfs_parse_machine_time(const char *text);
/* Does the same with a descriptor of /proc/stat, as procfs_reread takes it. */
struct machine_time procfs_reread_machine_time(int stat_fd);

/* Parses a `stat` file. The task's name may contain anything, even parentheses and line breaks. */
bool procfs_parse_stat(const char *text, struct proc_stat *stat);
/* Returns -ESRCH if the thread is gone. */
int procfs_read_stat(int32_t pid, int32_t tid, struct proc_stat *stat);
/* Opens one of a thread's files. Returns a descriptor, or a negative errno. */
int procfs_open(int32_t pid, int32_t tid, const char *file);
/*
 * Reads a small file from its start, through a descriptor that the caller keeps open. A negative
 * `fd` is taken as the error of a failed open, and is returned. An empty file gives -ESRCH. After
 * any failure the text is empty.
 */
int procfs_reread(int fd, char *text, size_t text_bytes);
/* Opens one of a thread's small files, reads it as procfs_reread does, and closes it. */
int procfs_read_small(int32_t pid, int32_t tid, const char *file, char *text, size_t text_bytes);
/* Appends the whole of one of a process's files. */
int procfs_read(int32_t pid, const char *file, struct buffer *out);
/* Reads what a thread's descriptor refers to. After a failure `link` is empty. */
bool procfs_read_fd_link(int32_t pid, int32_t tid, int32_t fd, char link[PATH_MAX]);

/* Appends the names in a folder that are numbers, such as the descriptors in /proc/PID/fd. */
int procfs_list_numbers(const char *path, id_list *numbers);
/* These two also append to the list. */
int procfs_list_processes(id_list *pids);
int procfs_list_threads(int32_t pid, id_list *tids);

/* Returns the process that a thread belongs to, or a negative errno. */
int32_t procfs_pid_of(int32_t tid);
/* Returns the id that a thread has in its own PID namespace, or `tid` if that cannot be read. */
int32_t procfs_inner_tid(int32_t pid, int32_t tid);
/* Whether we may inspect the process. Without CAP_PERFMON, perf_event_open requires this. */
bool procfs_may_inspect(int32_t pid);
/* Whether the process is not dumpable, as is usual after it has changed its user. */
bool procfs_is_closed_to_owner(int32_t pid);
/* Returns a number that changes whenever a task is created in our PID namespace, or 0. */
int64_t procfs_newest_id(void);
/* Does the same for a caller that polls often, and therefore keeps /proc/loadavg open. */
int64_t procfs_reread_newest_id(int loadavg_fd);
bool procfs_in_root_namespace(void);

static inline bool proc_stat_is_dead(const struct proc_stat *stat)
{
	return stat->state == 'Z' || stat->state == 'X';
}

bool id_list_has(const id_list *list, int32_t id);
