/* The target's threads by tid and processes by pid, each with room for a plugin's own state. */
#ifndef COMMON_TASK_TABLE_H
#define COMMON_TASK_TABLE_H

#include <lanetop/tasks.h>

#include "common/table.h"

/* A plugin's structs for threads and for processes start with this. */
struct member {
	struct entry entry;
	uint32_t task;
	int32_t id;
	size_t threads;         /* of a process */
	struct member *process; /* of a thread */
};

/* Set the sizes, and zero the rest. */
struct task_table {
	size_t thread_bytes, process_bytes;
	struct table threads, processes;
};

/* Adds the thread that an event announces, and removes one that ends. */
void task_table_follow(struct task_table *table, const struct lanetop_task_event *event);
void task_table_free(struct task_table *table);

#endif
