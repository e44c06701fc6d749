/* Polls a thread's files in /proc. Keeping them open makes a read three times cheaper. */
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/system.h"
#include "target/target.h"

static bool may_keep_fd(const struct target *target)
{
	struct rlimit limit;
	return getrlimit(RLIMIT_NOFILE, &limit) == 0 && target->kept_fds < limit.rlim_cur / 4;
}

static int read_file(struct target *target, const struct thread *thread, const char *file,
		     int *kept_fd, char *text, size_t text_bytes)
{
	int fd = *kept_fd >= 0 ? *kept_fd : procfs_open(thread->process->pid, thread->tid, file);
	if (fd < 0)
		return fd == -ENOENT ? -ESRCH : fd;
	int err = procfs_reread(fd, text, text_bytes);
	if (*kept_fd >= 0)
		return err;
	if (may_keep_fd(target)) {
		*kept_fd = fd;
		target->kept_fds++;
	} else {
		close(fd);
	}
	return err;
}

void target_close_files(struct target *target, struct thread *thread)
{
	target->kept_fds -= (size_t)(thread->stat_fd >= 0) + (thread->schedstat_fd >= 0);
	file_close(&thread->stat_fd);
	file_close(&thread->schedstat_fd);
}

int target_read_stat(struct target *target, struct thread *thread, struct proc_stat *stat)
{
	char text[1024];
	int err = read_file(target, thread, "stat", &thread->stat_fd, text, sizeof(text));
	return err || procfs_parse_stat(text, stat) ? err : -EINVAL;
}

static int read_state(struct target *target, struct thread *thread,
		      struct lanetop_task_status *status)
{
	struct proc_stat stat;
	int err = target_read_stat(target, thread, &stat);
	if (err || proc_stat_is_dead(&stat))
		return err ? err : -ESRCH;
	status->state = stat.state == 'R'   ? LANETOP_STATE_RUNNABLE
			: stat.state == 'D' ? LANETOP_STATE_BLOCKED
					    : LANETOP_STATE_SLEEPING;
	status->cpu = stat.cpu;
	status->priority = stat.priority;
	return 0;
}

static int read_times(struct target *target, struct thread *thread,
		      struct lanetop_task_status *status)
{
	char text[128];
	int err = read_file(target, thread, "schedstat", &thread->schedstat_fd, text, sizeof(text));
	if (err)
		return err;
	char *next;
	status->running_ns = strtoll(text, &next, 10);
	status->runnable_ns = strtoll(next, NULL, 10);
	return 0;
}

int target_status(struct target *target, struct thread *thread, uint32_t parts,
		  struct lanetop_task_status *status)
{
	int err = parts & LANETOP_STATUS_STATE ? read_state(target, thread, status) : 0;
	return !err && parts & LANETOP_STATUS_TIMES ? read_times(target, thread, status) : err;
}

bool target_is_alive(struct target *target)
{
	MAP_EACH(slot, &target->threads) {
		struct proc_stat stat;
		int err = target_read_stat(target, slot->pointer, &stat);
		if (err ? err != -ESRCH : !proc_stat_is_dead(&stat))
			return true;
	}
	return false;
}
