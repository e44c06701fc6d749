/* Reads what /proc says about processes and threads. */
#ifndef BASE_PROCFS_H
#define BASE_PROCFS_H

#include "base/buffer.h"
#include "base/vec.h"

typedef VEC(int32_t) id_list;

struct proc_stat {
	char name[64];
	char state;
	int32_t parent_pid;
	int32_t priority; /* 120 is normal */
	int32_t cpu;
	int64_t birth_ticks, ran_ticks;
	bool has_memory; /* not once it is exiting */
};

/* The name may hold anything, parentheses and line breaks included. */
bool procfs_parse_stat(const char *text, struct proc_stat *stat);
int procfs_read_stat(int32_t pid, int32_t tid, struct proc_stat *stat);
int procfs_open(int32_t pid, int32_t tid, const char *file);
/* Reads a small file from its start through a descriptor that is kept open. */
int procfs_reread(int fd, char *text, size_t text_bytes);
int procfs_read(int32_t pid, const char *file, struct buffer *out);

/* These append to the list. */
int procfs_list_processes(id_list *pids);
int procfs_list_threads(int32_t pid, id_list *tids);

/* The process that a thread belongs to, or a negative errno. */
int32_t procfs_pid_of(int32_t tid);
/* Whether we may look into it, as perf_event_open asks of those without CAP_PERFMON. */
bool procfs_may_inspect(int32_t pid);
/* Changes whenever a task has been created in our PID namespace. */
int64_t procfs_newest_id(void);
bool procfs_in_root_namespace(void);

static inline bool proc_stat_is_dead(const struct proc_stat *stat)
{
	return stat->state == 'Z' || stat->state == 'X';
}

bool id_list_has(const id_list *list, int32_t id);

#endif
