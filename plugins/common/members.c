#include "common/members.h"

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

void members_follow(struct members *members, const struct lanetop_task_event *event)
{
	struct member *thread = table_find(&members->threads, (uint32_t)event->tid);
	if (thread && event->type == LANETOP_TASK_END) {
		if (!--thread->process->threads)
			remove_member(&members->processes, thread->process);
		remove_member(&members->threads, thread);
	} else if (!thread && event->type != LANETOP_TASK_END) {
		struct member *process = add(&members->processes, members->process_bytes,
					     event->process, event->pid);
		thread = process ? add(&members->threads, members->thread_bytes, event->task,
				       event->tid)
				 : NULL;
		if (!thread)
			return;
		thread->process = process;
		process->threads++;
	}
}

void members_free(struct members *members)
{
	TABLE_EACH(member, thread, &members->threads)
		remove_member(&members->threads, thread);
	TABLE_EACH(member, process, &members->processes)
		remove_member(&members->processes, process);
}
