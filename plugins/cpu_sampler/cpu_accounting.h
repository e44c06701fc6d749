/*
 * Compares perf's count of the target's CPU time with the kernel's own accounting, which is what
 * getrusage reports. Time that only perf counts was stolen by a hypervisor, or else is excess: perf
 * counts the part of a context switch that the kernel charges to the next task. Time that only the
 * accounting has is called unseen. Most unseen time is the exit of each process, which continues
 * after the process's perf events have been closed.
 */
#pragma once

#include "base/vec.h"
#include "common/host.h"

struct account {
	int32_t pid, parent_pid;
	uint32_t process;
	int64_t read_ns; /* its time and that of its reaped children, or -1 until it is read */
	int stat_fd;     /* or -1, if the file is opened for each reading */
};

/* The sums over all living processes. The files that give the CPU time also give these. */
struct memory_use {
	int64_t mapped_bytes, resident_bytes, faults;
};

struct cpu_accounting {
	int stat_fd;
	struct memory_use memory;
	VEC(struct account) processes; /* a parent comes before its children */
	bool is_started;
	bool is_partial; /* not every task is followed, so no time counts as unseen */
	int64_t counted_ns, machine_ns; /* perf's count and the machine's steal, as last read */
	int64_t unaccounted_ns;         /* counted by perf, and in no process's account so far */
	int64_t allowed_ns; /* recently stolen from the machine, and not yet attributed */
	bool was_counting;
	int64_t uncounted_ns;      /* used while perf's count stood still */
	int64_t machine_stolen_ns; /* from the whole machine, in the same stretches */
	int64_t stolen_ns, excess_ns, unseen_ns;
};

/* The struct must be zeroed. */
void cpu_accounting_open(struct cpu_accounting *accounting);
void cpu_accounting_close(struct cpu_accounting *accounting);
void cpu_accounting_on_task(struct cpu_accounting *accounting,
			    const struct lanetop_task_event *event);
/* Takes perf's count, and brings the last five members up to date. */
void cpu_accounting_read(struct cpu_accounting *accounting, int64_t counted_ns, bool is_counting);
