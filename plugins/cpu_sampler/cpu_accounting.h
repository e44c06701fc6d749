/*
 * Compares perf's count of the target's time with the kernel's own accounts, as getrusage has them.
 * What only perf counts was stolen by a hypervisor. What only the accounts have is unseen: above
 * all the exit of each process, which goes on after its events are closed.
 */
#ifndef CPU_SAMPLER_CPU_ACCOUNTING_H
#define CPU_SAMPLER_CPU_ACCOUNTING_H

#include <lanetop/tasks.h>
#include <stdbool.h>
#include <stddef.h>

struct account {
	int32_t pid, parent_pid;
	uint32_t process;
	int64_t read_ns; /* its own time and that of the children it has reaped; -1 until it is read
			  */
};

struct cpu_accounting {
	int stat_fd;
	struct account *processes; /* parents first */
	size_t count, capacity;
	bool started;
	bool partial; /* not all threads and children are followed, so nothing is unseen */
	int64_t counted_ns, machine_ns; /* at the last reading */
	int64_t owed_ns;                /* counted by perf, and in no account so far */
	int64_t allowed_ns; /* stolen from the machine lately, and not yet from the target */
	int64_t stolen_ns, unseen_ns;
};

void cpu_accounting_open(struct cpu_accounting *accounting);
void cpu_accounting_close(struct cpu_accounting *accounting);
void cpu_accounting_on_task(struct cpu_accounting *accounting,
			    const struct lanetop_task_event *event);
/* Takes perf's count, and brings stolen_ns and unseen_ns up to date. */
void cpu_accounting_read(struct cpu_accounting *accounting, int64_t counted_ns);

#endif
