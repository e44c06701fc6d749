/* Keeps the tables of threads and processes, and tells the listener of every change. */
#include "target/target.h"

#include "base/system.h"
#include "base/text.h"

struct target *target_new(void)
{
	return calloc(1, sizeof(struct target));
}

static void free_thread(struct target *target, struct thread *thread)
{
	target->kept_fds -= (size_t)(thread->stat_fd >= 0) + (thread->schedstat_fd >= 0);
	file_close(&thread->stat_fd);
	file_close(&thread->schedstat_fd);
	free(thread);
}

void target_close(struct target *target)
{
	if (!target)
		return;
	launch_close(&target->launch);
	MAP_EACH_POINTER(struct thread, thread, &target->threads_by_id)
		free_thread(target, thread);
	map_free(&target->threads);
	map_free(&target->threads_by_id);
	map_free(&target->threads_by_kernel_tid);
	map_free_pointers(&target->processes);
	map_free(&target->other_pids);
	map_free(&target->app.seen);
	VEC_FREE(&target->root_pids);
	VEC_FREE(&target->root_tids);
	buffer_free(&target->description);
	buffer_free(&target->cgroup);
	free(target);
}

static void announce(struct target *target, const struct thread *thread, struct target_event event)
{
	event.thread = thread;
	if (target->listener)
		target->listener(target->user, &event);
}

static void remove_thread(struct target *target, struct thread *thread)
{
	map_remove(&target->threads, (uint32_t)thread->tid);
	map_remove(&target->threads_by_id, thread->id);
	if (map_pointer(&target->threads_by_kernel_tid, (uint32_t)thread->kernel_tid) == thread)
		map_remove(&target->threads_by_kernel_tid, (uint32_t)thread->kernel_tid);
	if (!--thread->process->threads) {
		map_remove(&target->processes, (uint32_t)thread->process->pid);
		free(thread->process);
	}
	free_thread(target, thread);
}

static struct thread *add_thread(struct target *target, int32_t pid, int32_t tid, const char *name,
				 struct target_event event)
{
	struct thread *thread = NEW(struct thread, .tid = tid, .start_ns = event.time_ns,
				    .stat_fd = -1, .schedstat_fd = -1);
	struct process *process =
		thread ? map_find_or_allocate(&target->processes, (uint32_t)pid, sizeof(*process))
		       : NULL;
	if (!process) {
		free(thread);
		return NULL;
	}
	if (!process->id)
		*process = (struct process){ ++target->last_id, pid, event.time_ns, .whole = true };
	thread->id = ++target->last_id;
	thread->process = process;
	text_copy(thread->name, sizeof(thread->name), name);
	if (!process->threads++ || (tid == pid && !process->has_own_name))
		text_copy(process->name, sizeof(process->name), name);
	if (!map_set_pointer(&target->threads, (uint32_t)tid, thread) ||
	    !map_set_pointer(&target->threads_by_id, thread->id, thread)) {
		remove_thread(target, thread);
		return NULL;
	}
	if (target->in_root_namespace)
		target_pair(target, thread, tid);
	announce(target, thread, event);
	return thread;
}

struct thread *target_add_found(struct target *target, int32_t pid, int32_t tid, const char *name,
				int64_t time_ns)
{
	struct target_event event = { LANETOP_TASK_FOUND, time_ns, .cpu = -1 };
	return add_thread(target, pid, tid, name, event);
}

struct thread *target_add_born(struct target *target, int32_t pid, int32_t tid,
			       const struct thread *parent, int64_t time_ns)
{
	bool is_fork = parent && parent->process->pid != pid;
	struct target_event event = { LANETOP_TASK_BORN, time_ns,
				      .forked_from = is_fork ? parent->process : NULL,
				      .by_tid = parent ? parent->tid : 0, .cpu = -1 };
	return add_thread(target, pid, tid, parent ? parent->name : UNKNOWN_TASK_NAME, event);
}

void target_pair(struct target *target, struct thread *thread, int32_t kernel_tid)
{
	if (thread->kernel_tid == kernel_tid || kernel_tid <= 0)
		return;
	map_remove(&target->threads_by_kernel_tid, (uint32_t)thread->kernel_tid);
	bool fits = map_set_pointer(&target->threads_by_kernel_tid, (uint32_t)kernel_tid, thread);
	thread->kernel_tid = fits ? kernel_tid : 0;
}

void target_rename(struct target *target, struct thread *thread, const char *name, int64_t time_ns)
{
	if (strcmp(thread->name, name) == 0)
		return;
	text_copy(thread->name, sizeof(thread->name), name);
	if (thread->tid == thread->process->pid && !thread->process->has_own_name)
		text_copy(thread->process->name, sizeof(thread->process->name), name);
	announce(target, thread, (struct target_event){ LANETOP_TASK_RENAME, time_ns, .cpu = -1 });
}

void target_name_process(struct target *target, struct thread *thread, const char *name)
{
	thread->process->has_own_name = true;
	text_copy(thread->process->name, sizeof(thread->process->name), name);
	announce(target, thread,
		 (struct target_event){ LANETOP_TASK_RENAME, thread->start_ns, .cpu = -1 });
}

void target_exec(struct target *target, struct thread *thread, const char *name, int64_t time_ns,
		 int32_t cpu)
{
	if (thread->start_ns < time_ns)
		thread->exec_ns = time_ns;
	target_rename(target, thread, name, time_ns);
	/*
	 * A thread that calls exec takes over the tid of its process's leader. So an exit that was
	 * reported for this tid was the leader's, and nothing reports the end of the thread's old
	 * tid.
	 */
	thread->exit_ns = 0;
	if (thread->process->threads > 1)
		MAP_EACH_POINTER(struct thread, other, &target->threads)
			if (other != thread && other->process == thread->process)
				target_end(target, other, time_ns);
	announce(target, thread, (struct target_event){ LANETOP_TASK_EXEC, time_ns, .cpu = cpu });
}

void target_end(struct target *target, struct thread *thread, int64_t time_ns)
{
	time_ns = MAX(time_ns, thread->start_ns);
	announce(target, thread, (struct target_event){ LANETOP_TASK_END, time_ns, .cpu = -1 });
	target->ended_threads++;
	remove_thread(target, thread);
}
