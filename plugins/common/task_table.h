/*
 * The target's threads by tid and its processes by pid, each with room for a plugin's own state.
 * [inside a call from the host]
 */
#pragma once

#include <lanetop/tasks.h>

#include "base/map.h"

/* A plugin's struct for a thread, and its struct for a process, must start with this struct. */
struct task {
	uint32_t id;         /* the host's id, which is never reused */
	int32_t tid;         /* for a process, this is the pid */
	size_t thread_count; /* only for a process */
	void *process;       /* only for a thread: the plugin's struct for its process */
};

struct task_table {
	size_t thread_bytes, process_bytes;
	struct map threads, processes;
};

/* An empty table for the plugin's two types. */
#define TASK_TABLE(thread, process)                              \
	(struct task_table)                                      \
	{                                                        \
		sizeof(thread), .process_bytes = sizeof(process) \
	}

/*
 * Adds the thread that an event announces, or removes a thread that has ended. A process is added
 * with its first thread and removed with its last. The plugin's own members start as zero.
 */
void task_table_update(struct task_table *table, const struct lanetop_task_event *event);
void task_table_free(struct task_table *table);

/* These return the plugin's struct, or NULL. */
static inline void *task_table_thread(const struct task_table *table, int32_t tid)
{
	return map_pointer(&table->threads, (uint32_t)tid);
}

static inline void *task_table_process(const struct task_table *table, int32_t pid)
{
	return map_pointer(&table->processes, (uint32_t)pid);
}
