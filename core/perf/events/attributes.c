/* Wraps perf_event_open. */
#include "perf/events/attributes.h"

#include <sched.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>

#include "base/system.h"

struct perf_event_attr attr_common(void)
{
	return (struct perf_event_attr){ .size = sizeof(struct perf_event_attr),
					 .sample_type = RECORD_COMMON_FIELDS,
					 .disabled = 1,
					 .sample_id_all = 1,
					 .use_clockid = 1,
					 .clockid = CLOCK_MONOTONIC };
}

struct perf_event_attr attr_dummy(void)
{
	struct perf_event_attr attr = attr_common();
	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_DUMMY;
	attr.exclude_kernel = attr.exclude_hv = 1;
	return attr;
}

int attr_open(const struct perf_event_attr *attr, pid_t tid, int cpu)
{
	return attr_open_in(attr, tid, cpu, -1, 0);
}

int attr_open_in(const struct perf_event_attr *attr, pid_t tid, int cpu, int leader_fd,
		 unsigned long flags)
{
	struct perf_event_attr copy = *attr; /* the kernel may write to it */
	int fd = (int)syscall(SYS_perf_event_open, &copy, tid, cpu, leader_fd,
			      flags | PERF_FLAG_FD_CLOEXEC);
	/* The last quarter of the descriptors is kept for /proc, program files and our output. */
	if (fd >= 0 && fd >= getdtablesize() / 4 * 3) {
		close(fd);
		return -EMFILE;
	}
	return fd < 0 ? error_code() : fd;
}

void event_fd_enable(int fd, bool enable)
{
	if (fd >= 0)
		ioctl(fd, enable ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

bool attr_may_watch_cpus(void)
{
	struct perf_event_attr attr = attr_dummy();
	return attr_try(&attr, -1, MAX(sched_getcpu(), 0)) == 0;
}

int attr_try(const struct perf_event_attr *attr, pid_t tid, int cpu)
{
	SCOPED(file_close) int fd = attr_open(attr, tid, cpu);
	return MIN(fd, 0);
}

/*
 * While any thread on the machine has an event, the kernel looks for events at every context
 * switch. That is costly for each thread that has ever had one. An event on a CPU does not cause
 * this.
 */
int attr_open_idle(const struct perf_event_attr *attr, int cpu)
{
	int fd = attr_open(attr, -1, cpu);
	return fd >= 0 ? fd : attr_open(attr, getpid(), cpu);
}
