/* Turns the target's task events into the events of the tasks extension. */
#include "scheduler/task_events.h"

#include "ingest/task_updates.h"

static void notify(struct instance *instance, const struct target_event *event)
{
	const struct thread *thread = event->thread;
	struct lanetop_task_event converted = {
		.size = sizeof(converted),
		.type = event->type,
		.time_ns = event->time_ns,
		.task = thread->id,
		.process = thread->process->id,
		.pid = thread->process->pid,
		.tid = thread->tid,
		.by_tid = event->by_tid,
		.cpu = event->cpu,
		.name = thread->name,
		.flags = thread->process->whole && instance->scheduler->target->inherit &&
					 !instance->scheduler->options.sampled_cpus
				 ? 0
				 : LANETOP_TASK_PARTIAL
	};
	if (instance->open && instance->task_callback)
		instance->task_callback(instance->task_user, &converted);
	if (event->type == LANETOP_TASK_END)
		map_remove(&instance->task_data, thread->id);
}

void task_events_announce_existing(struct instance *instance, int64_t time_ns)
{
	const struct target *target = instance->scheduler->target;
	MAP_EACH(slot, &target->threads)
		notify(instance, &(struct target_event){ .type = LANETOP_TASK_FOUND,
							 .time_ns = time_ns,
							 .thread = slot->pointer,
							 .cpu = -1 });
}

void task_events_dispatch(void *user, const struct target_event *event)
{
	struct scheduler *scheduler = user;
	task_updates_apply(scheduler->tracks, scheduler->stacks, event, true);
	VEC_EACH(instance, &scheduler->instances)
		notify(*instance, event);
	if (event->type == LANETOP_TASK_END)
		task_updates_end(scheduler->tracks, scheduler->stacks, event);
}
