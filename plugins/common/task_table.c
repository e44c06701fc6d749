/* Adds and removes threads and processes as the host reports them. */
#include "common/task_table.h"

static struct task *find_or_add(struct map *tasks, size_t size_bytes, uint32_t id, int32_t tid)
{
	struct task *task = map_find_or_allocate(tasks, (uint32_t)tid, size_bytes);
	if (task && !task->id)
		*task = (struct task){ .id = id, .tid = tid };
	return task;
}

static void remove_task(struct map *tasks, struct task *task)
{
	map_remove(tasks, (uint32_t)task->tid);
	free(task);
}

void task_table_update(struct task_table *table, const struct lanetop_task_event *event)
{
	struct task *thread = task_table_thread(table, event->tid);
	if (thread && event->type == LANETOP_TASK_END) {
		struct task *process = thread->process;
		if (!--process->thread_count)
			remove_task(&table->processes, process);
		remove_task(&table->threads, thread);
	} else if (!thread && event->type != LANETOP_TASK_END) {
		struct task *process = find_or_add(&table->processes, table->process_bytes,
						   event->process, event->pid);
		if (process)
			thread = find_or_add(&table->threads, table->thread_bytes, event->task,
					     event->tid);
		if (!thread)
			return;
		thread->process = process;
		process->thread_count++;
	}
}

void task_table_free(struct task_table *table)
{
	map_free_pointers(&table->threads);
	map_free_pointers(&table->processes);
}
