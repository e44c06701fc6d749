/* Polls the state and the times of a known thread in /proc. [collector] */
#pragma once

#include "target/target.h"

/* These two return -ESRCH if the thread is gone. */
int target_read_stat(struct target *target, struct thread *thread, struct proc_stat *stat);
/* `parts` has the LANETOP_STATUS_ flags of what is to be read. */
int target_status(struct target *target, struct thread *thread, uint32_t parts,
		  struct lanetop_task_status *status);
/* Returns whether any known thread still exists. This usually takes one read. */
bool target_is_alive(struct target *target);
