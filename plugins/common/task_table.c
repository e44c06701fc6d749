#include "common/task_table.h"

#include <stdlib.h>

static struct member *add(struct table *table, size_t size_bytes, uint32_t task, int32_t id)
{
	struct member *member = table_find(table, (uint32_t)id);
	if (member || !(member = calloc(1, size_bytes)))
		return member;
	member->task = task;
	member->id = id;
	table_add(table, &member->entry, (uint32_t)id);
	return member;
}

static void remove_member(struct table *table, struct member *member)
{
	table_remove(table, &member->entry);
	free(member);
}

void task_table_follow(struct task_table *table, const struct lanetop_task_event *event)
{
	struct member *thread = table_find(&table->threads, (uint32_t)event->tid);
	if (thread && event->type == LANETOP_TASK_END) {
		if (!--thread->process->threads)
			remove_member(&table->processes, thread->process);
		remove_member(&table->threads, thread);
	} else if (!thread && event->type != LANETOP_TASK_END) {
		struct member *process =
			add(&table->processes, table->process_bytes, event->process, event->pid);
		thread =
			process ? add(&table->threads, table->thread_bytes, event->task, event->tid)
				: NULL;
		if (!thread)
			return;
		thread->process = process;
		process->threads++;
	}
}

void task_table_free(struct task_table *table)
{
	TABLE_EACH(member, thread, &table->threads)
		remove_member(&table->threads, thread);
	TABLE_EACH(member, process, &table->processes)
		remove_member(&table->processes, process);
}
