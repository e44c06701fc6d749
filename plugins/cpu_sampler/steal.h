/*
 * In a virtual machine, a thread can be on a CPU that the hypervisor has taken away. perf's clock
 * counts that time and cannot sample it, and a process's CPU clock leaves it out: the difference
 * is what was stolen from the target.
 */
#ifndef CPU_SAMPLER_STEAL_H
#define CPU_SAMPLER_STEAL_H

#include <lanetop/tasks.h>
#include <stdbool.h>
#include <stddef.h>
#include <time.h>

struct clocked {
	uint32_t process;
	clockid_t clock;
	size_t threads;
	int64_t read_ns; /* -1 until it has been read */
};

struct steal {
	int stat_fd; /* -1 on a machine that has never had time stolen */
	struct clocked *processes;
	size_t count, capacity;
	bool started;
	int64_t counted_ns, machine_ns; /* at the last reading */
	int64_t owed_ns;                /* counted by perf, and by no process's clock so far */
	int64_t allowed_ns; /* stolen from the machine lately, and not yet from the target */
	int64_t total_ns;
};

void steal_open(struct steal *steal);
void steal_close(struct steal *steal);
void steal_on_task(struct steal *steal, const struct lanetop_task_event *event);
/* Takes perf's count of the target's time, and returns the running total of stolen time. */
int64_t steal_read(struct steal *steal, int64_t counted_ns);

#endif
