/* Passes the target's events to the store, the address spaces and the plugins. */
#include "base/text.h"
#include "scheduler/run.h"

static void tell(struct instance *instance, const struct target_event *event)
{
	const struct thread *thread = event->thread;
	struct lanetop_task_event told = {
		.size = sizeof(told),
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
		instance->task_callback(instance->task_user, &told);
	if (event->type == LANETOP_TASK_END)
		map_remove(&instance->task_data, thread->id);
}

void roster_introduce(struct instance *instance, int64_t time_ns)
{
	const struct target *target = instance->scheduler->target;
	MAP_EACH(slot, &target->threads)
		tell(instance, &(struct target_event){ .type = LANETOP_TASK_FOUND,
						       .time_ns = time_ns,
						       .thread = slot->pointer,
						       .cpu = -1 });
}

static void define_process(struct journal *journal, const struct process *process, int64_t end_ns)
{
	struct task_def def = { .id = process->id,
				.process = process->id,
				.pid = process->pid,
				.start_ns = journal_time(journal, process->start_ns),
				.end_ns = journal_time(journal, end_ns) };
	text_copy(def.name, sizeof(def.name), process->name);
	BATCH_ADD(&journal->batch, tasks, def);
}

static void define_thread(struct journal *journal, const struct thread *thread, int64_t end_ns)
{
	struct task_def def = { .id = thread->id,
				.process = thread->process->id,
				.pid = thread->process->pid,
				.tid = thread->tid,
				.start_ns = journal_time(journal, thread->start_ns),
				.end_ns = journal_time(journal, end_ns) };
	def.exec_ns = journal_time(journal, thread->exec_ns);
	text_copy(def.name, sizeof(def.name), thread->name);
	BATCH_ADD(&journal->batch, tasks, def);
}

void roster_listen(void *user, const struct target_event *event)
{
	struct scheduler *scheduler = user;
	const struct thread *thread = event->thread;
	const struct process *process = thread->process;
	bool begins = event->type == LANETOP_TASK_FOUND || event->type == LANETOP_TASK_BORN;
	bool ends = event->type == LANETOP_TASK_END;
	bool alone = process->threads == 1;
	if (alone || thread->tid == process->pid)
		define_process(&scheduler->journal, process,
			       ends && alone ? event->time_ns : FOREVER);
	define_thread(&scheduler->journal, thread, ends ? event->time_ns : FOREVER);

	if (begins && alone) {
		stacks_add_process(scheduler->stacks, process->id, process->pid,
				   event->forked_from ? event->forked_from->id : 0);
		tracks_add_task(&scheduler->tracks, process->id);
	}
	if (begins)
		tracks_add_task(&scheduler->tracks, thread->id);
	VEC_EACH(instance, &scheduler->instances)
		tell(*instance, event);
	if (ends)
		tracks_end_task(&scheduler->tracks, thread->id, event->time_ns);
	if (ends && alone) {
		tracks_end_task(&scheduler->tracks, process->id, event->time_ns);
		stacks_end_process(scheduler->stacks, process->id);
	}
}
