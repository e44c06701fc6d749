/* Turns the target's events into definitions of tasks, and tells the unwinder about processes. */
#include "ingest/task_updates.h"

#include "base/text.h"

/* Defines the thread, or with NULL the process itself. */
static void define(struct journal *journal, const struct process *process,
		   const struct thread *thread, int64_t end_ns)
{
	struct task_def def = { .id = thread ? thread->id : process->id,
				.process = process->id,
				.pid = process->pid,
				.tid = thread ? thread->tid : 0,
				.start_ns = journal_time(journal, thread ? thread->start_ns
									 : process->start_ns),
				.end_ns = journal_time(journal, end_ns),
				.exec_ns = thread ? journal_time(journal, thread->exec_ns) : 0 };
	text_copy(def.name, sizeof(def.name), thread ? thread->name : process->name);
	journal_task(journal, &def);
}

void task_updates_apply(struct tracks *tracks, struct stacks *stacks,
			const struct target_event *event, bool is_here)
{
	const struct thread *thread = event->thread;
	const struct process *process = thread->process;
	bool begins = event->type == LANETOP_TASK_FOUND || event->type == LANETOP_TASK_BORN;
	int64_t end_ns = event->type == LANETOP_TASK_END ? event->time_ns : FOREVER;
	bool is_only_thread = process->threads == 1;
	if (is_only_thread || thread->tid == process->pid)
		define(tracks_journal(tracks), process, NULL, is_only_thread ? end_ns : FOREVER);
	define(tracks_journal(tracks), process, thread, end_ns);

	if (begins && is_only_thread) {
		stacks_add_process(stacks, process->id, is_here ? process->pid : 0,
				   event->forked_from ? event->forked_from->id : 0);
		tracks_add_task(tracks, process->id);
	}
	if (begins)
		tracks_add_task(tracks, thread->id);
	if (event->type == LANETOP_TASK_EXEC)
		stacks_exec(stacks, process->id);
}

void task_updates_end(struct tracks *tracks, struct stacks *stacks,
		      const struct target_event *event)
{
	const struct process *process = event->thread->process;
	tracks_end_task(tracks, event->thread->id, event->time_ns);
	if (process->threads == 1) {
		tracks_end_task(tracks, process->id, event->time_ns);
		stacks_end_process(stacks, process->id);
	}
}
