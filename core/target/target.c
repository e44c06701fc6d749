#include "target/target.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

struct target *target_new(void)
{
	return calloc(1, sizeof(struct target));
}

int target_open(const struct target_options *options, struct target **out, struct error *error)
{
	struct target *target = target_new();
	if (!target)
		return error_no_memory(error);
	target->inherit = options->inherit;
	target->in_root_namespace = procfs_in_root_namespace();

	int err;
	if (options->launch.argv) {
		for (char *const *word = options->launch.argv; *word; word++)
			buffer_printf(&target->description, "%s%s",
				      word == options->launch.argv ? "" : " ", *word);
		err = launch_hold(&target->launch, &options->launch, error);
		if (!err && !VEC_PUSH(&target->root_pids, target->launch.pid))
			err = error_no_memory(error);
	} else if (options->all || options->cgroup) {
		err = scope_open(target, options, error);
	} else if (options->app) {
		err = app_await(target, options, error);
	} else {
		err = target_resolve(target, options, error);
	}
	if (err) {
		target_close(target);
		return err;
	}
	*out = target;
	return 0;
}

void target_close(struct target *target)
{
	if (!target)
		return;
	launch_close(&target->launch);
	MAP_EACH(slot, &target->threads_by_id) {
		target_close_files(target, slot->pointer);
		free(slot->pointer);
	}
	MAP_EACH(slot, &target->processes)
		free(slot->pointer);
	map_free(&target->threads);
	map_free(&target->threads_by_id);
	map_free(&target->threads_by_kernel_tid);
	map_free(&target->processes);
	map_free(&target->strangers);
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

static struct process *process_for(struct target *target, int32_t pid, const char *name,
				   int64_t time_ns)
{
	struct process *process = map_pointer(&target->processes, (uint32_t)pid);
	if (process)
		return process;
	process = malloc(sizeof(*process));
	if (!process || !map_set_pointer(&target->processes, (uint32_t)pid, process)) {
		free(process);
		return NULL;
	}
	*process = (struct process){
		.id = ++target->last_id, .pid = pid, .start_ns = time_ns, .whole = true
	};
	text_copy(process->name, sizeof(process->name), name);
	return process;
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
	target_close_files(target, thread);
	free(thread);
}

struct thread *target_add(struct target *target, int32_t pid, int32_t tid, const char *name,
			  struct target_event event)
{
	struct thread *thread = malloc(sizeof(*thread));
	struct process *process = thread ? process_for(target, pid, name, event.time_ns) : NULL;
	if (!process) {
		free(thread);
		return NULL;
	}
	*thread = (struct thread){ .id = ++target->last_id,
				   .tid = tid,
				   .process = process,
				   .start_ns = event.time_ns,
				   .stat_fd = -1,
				   .schedstat_fd = -1 };
	text_copy(thread->name, sizeof(thread->name), name);
	process->threads++;
	if (!map_set_pointer(&target->threads, (uint32_t)tid, thread) ||
	    !map_set_pointer(&target->threads_by_id, thread->id, thread)) {
		remove_thread(target, thread);
		return NULL;
	}
	if (tid == pid)
		text_copy(process->name, sizeof(process->name), name);
	if (target->in_root_namespace)
		target_pair(target, thread, tid);
	announce(target, thread, event);
	return thread;
}

void target_pair(struct target *target, struct thread *thread, int32_t kernel_tid)
{
	if (thread->kernel_tid == kernel_tid || kernel_tid <= 0)
		return;
	map_remove(&target->threads_by_kernel_tid, (uint32_t)thread->kernel_tid);
	thread->kernel_tid =
		map_set_pointer(&target->threads_by_kernel_tid, (uint32_t)kernel_tid, thread)
			? kernel_tid
			: 0;
}

void target_rename(struct target *target, struct thread *thread, const char *name, int64_t time_ns)
{
	if (strcmp(thread->name, name) == 0)
		return;
	text_copy(thread->name, sizeof(thread->name), name);
	if (thread->tid == thread->process->pid)
		text_copy(thread->process->name, sizeof(thread->process->name), name);
	announce(target, thread,
		 (struct target_event){
			 .type = LANETOP_TASK_RENAME, .time_ns = time_ns, .cpu = -1 });
}

static struct thread *any_sibling(const struct target *target, const struct thread *thread)
{
	MAP_EACH(slot, &target->threads) {
		struct thread *other = slot->pointer;
		if (other != thread && other->process == thread->process)
			return other;
	}
	return NULL;
}

void target_exec(struct target *target, struct thread *thread, int64_t time_ns, int32_t cpu)
{
	/* A thread that execs takes the leader's tid, and nothing reports the end of its old one.
	 */
	for (struct thread *other;
	     thread->process->threads > 1 && (other = any_sibling(target, thread));)
		target_end(target, other, time_ns);
	announce(
		target, thread,
		(struct target_event){ .type = LANETOP_TASK_EXEC, .time_ns = time_ns, .cpu = cpu });
}

void target_end(struct target *target, struct thread *thread, int64_t time_ns)
{
	announce(target, thread,
		 (struct target_event){ .type = LANETOP_TASK_END,
					.time_ns = MAX(time_ns, thread->start_ns),
					.cpu = -1 });
	remove_thread(target, thread);
}
