/* Reads what a run has recorded about a process. [holds the read lock] */
#pragma once

#include "base/buffer.h"
#include "query/table.h"
#include "store/store.h"

/* What is not known is UNKNOWN or NULL. The texts are the store's. */
struct process_facts {
	int64_t parent_pid, nice;
	const char *user, *command;
};

/* Gives the last that was known at a time. */
struct process_facts process_facts_at(const struct task *process, int64_t time_ns);
/* The task's definition at a time, which has the name of the program that it then ran. */
const struct task_def *task_def_at(const struct task *task, int64_t time_ns);
/* The command line just before a time. If that is not known, it gives the thread's name. */
const char *thread_command_at(const struct task *thread, int64_t time_ns);
/*
 * Appends the program and the words that look like files, without their folders. Of files that
 * differ only in their endings, as a compiler's input and outputs do, the shortest name is kept.
 */
void command_shorten(struct buffer *out, const char *command);
