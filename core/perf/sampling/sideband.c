/* Decides which of the tasks in the kernel's records belong to a live target. */
#include "perf/sampling/sideband.h"

#include <sys/sysmacros.h>

#include "target/discover.h"

struct thread *sideband_thread(const struct perf_context *context,
			       const struct record_origin *origin)
{
	struct thread *thread = target_thread(context->target, origin->tid);
	/*
	 * Only an event on threads proves that the thread is the target's. An event on a whole CPU
	 * also reports other threads, and threads that have already been reported as ended.
	 */
	if (thread || origin->tid <= 0 || origin->pid <= 0 || !perf_sees_only_target(context))
		return thread;
	return target_adopt(context->target, origin->pid, origin->tid, origin->time_ns);
}

static void apply_fork(const struct perf_context *context, const struct task_record *task,
		       const struct record_origin *origin)
{
	struct target *target = context->target;
	/* A busy thread's events are not inherited, so its child would never be heard of again. */
	if (context->attachment == ATTACHED_TO_BUSY_THREADS || !target->inherit || task->tid <= 0)
		return;
	const struct thread *parent = sideband_thread(context, origin);
	if (target_thread(target, task->tid))
		return;
	if (parent)
		target_add_born(target, task->pid, task->tid, parent, origin->time_ns);
	else if (target->scope == SCOPE_MACHINE) /* the parent is outside our PID namespace */
		target_adopt(target, task->pid, task->tid, origin->time_ns);
}

static void apply_exit(const struct perf_context *context, const struct task_record *task,
		       int64_t time_ns)
{
	struct thread *thread = target_thread(context->target, task->tid);
	if (!thread)
		return;
	target_end(context->target, thread, time_ns);
	/* When a program gains privileges, the kernel removes our events and reports an exit. */
	struct proc_stat stat;
	if (perf_sees_only_target(context) && task->tid == task->pid &&
	    !procfs_may_inspect(task->pid) && procfs_read_stat(task->pid, task->pid, &stat) == 0 &&
	    stat.has_memory)
		perf_note(context, NULL,
			  "A set-user-ID or unreadable program ran, and the kernel hid it from "
			  "then on; attach to it with sudo.");
}

static void apply_comm(const struct perf_context *context, const struct task_record *task,
		       const struct record_origin *origin)
{
	struct target *target = context->target;
	struct thread *thread = target_thread(target, task->tid);
	if (!thread && task->is_exec && task->pid > 0 &&
	    (perf_sees_only_target(context) || target->scope == SCOPE_MACHINE ||
	     map_find(&target->processes, (uint32_t)task->pid)))
		thread =
			target_add_found(target, task->pid, task->tid, task->name, origin->time_ns);
	if (thread && task->is_exec)
		target_exec(target, thread, task->name, origin->time_ns, (int32_t)origin->cpu);
	else if (thread)
		target_rename(target, thread, task->name, origin->time_ns);
}

static void apply_mmap(const struct perf_context *context, const struct mmap_record *mmap,
		       const struct record_origin *origin)
{
	const struct thread *thread = sideband_thread(context, origin);
	if (thread)
		stacks_map(context->stacks, thread->process->id,
			   (struct mapped){ mmap->path, makedev(mmap->major, mmap->minor),
					    mmap->inode, mmap->start, mmap->end,
					    .time_ns = origin->time_ns },
			   mmap->offset);
}

/* Applying one of these records twice does no harm, so duplicates need not be removed. */
void sideband_apply(const struct perf_context *context, const struct perf_event_header *header,
		    const struct record_origin *origin)
{
	struct task_record task;
	struct mmap_record mmap;
	if (header->type == PERF_RECORD_FORK && record_decode_task(header, &task))
		apply_fork(context, &task, origin);
	else if (header->type == PERF_RECORD_EXIT && record_decode_task(header, &task))
		apply_exit(context, &task, origin->time_ns);
	else if (header->type == PERF_RECORD_COMM && record_decode_task(header, &task))
		apply_comm(context, &task, origin);
	else if (header->type == PERF_RECORD_MMAP2 && record_decode_mmap(header, &mmap))
		apply_mmap(context, &mmap, origin);
}
