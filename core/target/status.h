/* Polls the state and the times of a known thread in /proc. [collector] */
#pragma once

#include "target/target.h"

/*
 * Gives a process's CPU time, or 0 if it cannot be read. The kernel adds up all threads for that,
 * so the polls that are made at about the same moment share one reading.
 */
int64_t target_read_clock_ns(struct process *process);
/* These two return -ESRCH if the thread is gone. */
int target_read_stat(struct target *target, struct thread *thread, struct proc_stat *stat);
/* `parts` has the LANETOP_STATUS_ flags of what is to be read. */
int target_status(struct target *target, struct thread *thread, uint32_t parts,
		  struct lanetop_task_status *status);
/* Returns whether any known thread still exists. This usually takes one read. */
bool target_is_alive(struct target *target);
