/* Polls the state and the times of a known thread in /proc. [collector] */
#pragma once

#include "target/target.h"

/* The CPU time of a process since it began, with that of its ended threads. 0 if it is gone. */
int64_t process_cpu_ns(int32_t pid);
/* These two return -ESRCH if the thread is gone. */
int target_read_stat(struct target *target, struct thread *thread, struct proc_stat *stat);
/* `parts` has the LANETOP_STATUS_ flags of what is to be read. */
int target_status(struct target *target, struct thread *thread, uint32_t parts,
		  struct lanetop_task_status *status);
/* Returns whether any known thread still exists. This usually takes one read. */
bool target_is_alive(struct target *target);
