/*
 * Finds the target's threads in /proc: when attaching, and whenever the kernel does not report
 * them. [collector]
 */
#pragma once

#include "target/target.h"

struct task_ids {
	int32_t pid, tid;
};
typedef VEC(struct task_ids) task_list;

/* Appends the threads that belong to the target now, whether or not the target knows them yet. */
int target_list(struct target *target, task_list *tasks);
/* Adds a thread of which only the ids are known. Its name is read from /proc. */
struct thread *target_adopt(struct target *target, int32_t pid, int32_t tid, int64_t time_ns);
/* Adds the threads that are new, and ends or renames the others as /proc says. */
void target_refresh(struct target *target, int64_t time_ns);
/* Adds the target's roots and everything that belongs to them, and then forgets the roots. */
void target_start(struct target *target, int64_t time_ns);
