/* A thread's files in /proc are kept open, because that makes a read three times cheaper. */
#include "target/status.h"

#include "base/system.h"

#define CLOCK_REREAD_NS (5 * MS)

static int read_file(struct target *target, const struct thread *thread, const char *file,
		     int *kept_fd, char *text, size_t text_bytes)
{
	int fd = *kept_fd >= 0 ? *kept_fd : procfs_open(thread->process->pid, thread->tid, file);
	if (fd < 0)
		return fd == -ENOENT ? -ESRCH : fd;
	int err = procfs_reread(fd, text, text_bytes);
	if (*kept_fd >= 0)
		return err;
	if (target->kept_fds < (size_t)getdtablesize() / 4) {
		*kept_fd = fd;
		target->kept_fds++;
	} else {
		close(fd);
	}
	return err;
}

int64_t target_read_clock_ns(struct process *process)
{
	int64_t now_ns = clock_now_ns();
	if (now_ns - process->clock_read_ns > CLOCK_REREAD_NS) {
		process->clock_ns = clock_process_cpu_ns(process->pid);
		process->clock_read_ns = now_ns;
	}
	return process->clock_ns;
}

/*
 * On a whole machine most processes are idle. If a process's CPU clock has not moved, none of its
 * sleeping threads has changed, so one read of that clock replaces a read for each thread. Returns
 * 0 for other targets, and if the clock cannot be read.
 */
static int64_t process_clock_ns(const struct target *target, const struct thread *thread)
{
	return target->scope ? target_read_clock_ns(thread->process) : 0;
}

static bool is_unchanged(const struct thread *thread, int64_t clock_ns, int64_t earlier_clock_ns)
{
	return clock_ns && clock_ns == earlier_clock_ns && thread->stat.state != 'R';
}

int target_read_stat(struct target *target, struct thread *thread, struct proc_stat *stat)
{
	char text[1024];
	int64_t clock_ns = process_clock_ns(target, thread);
	int err = 0;
	if (!is_unchanged(thread, clock_ns, thread->stat_clock_ns)) {
		err = read_file(target, thread, "stat", &thread->stat_fd, text, sizeof(text));
		err = err || procfs_parse_stat(text, &thread->stat) ? err : -EINVAL;
		thread->stat_clock_ns = err || proc_stat_is_dead(&thread->stat) ? 0 : clock_ns;
	}
	*stat = thread->stat;
	return err;
}

static int read_times(struct target *target, struct thread *thread,
		      struct lanetop_task_status *status)
{
	char text[128];
	int64_t clock_ns = process_clock_ns(target, thread);
	if (!is_unchanged(thread, clock_ns, thread->times_clock_ns)) {
		int err = read_file(target, thread, "schedstat", &thread->schedstat_fd, text,
				    sizeof(text));
		if (err)
			return err;
		char *next;
		thread->running_ns = strtoll(text, &next, 10);
		thread->runnable_ns = strtoll(next, &next, 10);
		thread->switches = strtoll(next, NULL, 10);
		thread->times_clock_ns = clock_ns;
	}
	status->running_ns = thread->running_ns;
	status->runnable_ns = thread->runnable_ns;
	status->switches = thread->switches;
	return 0;
}

int target_status(struct target *target, struct thread *thread, uint32_t parts,
		  struct lanetop_task_status *status)
{
	if (parts & LANETOP_STATUS_STATE) {
		struct proc_stat stat;
		int err = target_read_stat(target, thread, &stat);
		if (err || proc_stat_is_dead(&stat))
			return err ? err : -ESRCH;
		status->state = stat.state == 'R'   ? LANETOP_STATE_RUNNABLE
				: stat.state == 'D' ? LANETOP_STATE_BLOCKED
						    : LANETOP_STATE_SLEEPING;
		status->cpu = stat.cpu;
		status->priority = stat.priority;
	}
	return parts & LANETOP_STATUS_TIMES ? read_times(target, thread, status) : 0;
}

bool target_is_alive(struct target *target)
{
	MAP_EACH_POINTER(struct thread, thread, &target->threads) {
		struct proc_stat stat;
		int err = target_read_stat(target, thread, &stat);
		if (err ? err != -ESRCH : !proc_stat_is_dead(&stat))
			return true;
	}
	return false;
}
