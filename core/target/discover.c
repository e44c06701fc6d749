/* Scans /proc for the target's processes, their descendants and their threads. */
#include "target/discover.h"

#include <unistd.h>

#include "target/cgroup.h"
#include "target/status.h"

struct child {
	int32_t pid, parent_pid;
};

/* Each process on the machine is read only once. Later calls only list /proc. */
static int add_descendants(struct target *target, id_list *pids)
{
	struct map other_pids = { 0 };
	SCOPED_VEC VEC(struct child) unknown = { 0 }; /* the processes not seen before */
	SCOPED_VEC id_list all = { 0 };
	int err = procfs_list_processes(&all);
	VEC_EACH(pid, &all) {
		const struct process *process = map_pointer(&target->processes, (uint32_t)*pid);
		struct proc_stat stat;
		if (process ? process->whole : id_list_has(&target->root_pids, *pid))
			continue;
		map_set_number(&other_pids, (uint32_t)*pid, 1);
		if (!map_number(&target->other_pids, (uint32_t)*pid) && *pid != getpid() &&
		    procfs_read_stat(*pid, *pid, &stat) == 0 &&
		    !VEC_PUSH(&unknown, (struct child){ *pid, stat.parent_pid }))
			err = -ENOMEM;
	}
	for (size_t i = 0; i < pids->count; i++)
		VEC_EACH(child, &unknown) {
			if (child->parent_pid != pids->items[i] ||
			    (!target->lists_all && !procfs_may_inspect(child->pid)))
				continue;
			child->parent_pid = 0;
			map_remove(&other_pids, (uint32_t)child->pid);
			if (!VEC_PUSH(pids, child->pid))
				err = -ENOMEM;
		}
	map_free(&target->other_pids);
	target->other_pids = other_pids;
	return err;
}

/* This and the next function return false if memory ran out. */
static bool list_processes(const struct target *target, id_list *pids)
{
	bool fits = true;
	MAP_EACH_POINTER(const struct process, process, &target->processes)
		if (process->whole)
			fits &= VEC_PUSH(pids, process->pid);
	VEC_EACH(pid, &target->root_pids)
		if (!map_find(&target->processes, (uint32_t)*pid))
			fits &= VEC_PUSH(pids, *pid);
	/* A launched command has called exec, but the record of that has not been read yet. */
	if (target->launch.pid && !target->launch.exited && !target->last_id && !pids->count)
		fits &= VEC_PUSH(pids, target->launch.pid);
	return fits;
}

static bool list_threads(int32_t pid, task_list *tasks)
{
	SCOPED_VEC id_list tids = { 0 };
	bool fits = procfs_list_threads(pid, &tids) != -ENOMEM;
	VEC_EACH(tid, &tids)
		fits &= VEC_PUSH(tasks, (struct task_ids){ pid, *tid });
	return fits;
}

int target_list(struct target *target, task_list *tasks)
{
	bool starting = target->root_pids.count || target->root_tids.count;
	bool scans = starting || target->inherit;
	SCOPED_VEC id_list pids = { 0 };
	bool fits = target->scope == SCOPE_MACHINE ? procfs_list_processes(&pids) != -ENOMEM
		    : target->scope == SCOPE_CGROUP
			    ? cgroup_list(buffer_text(&target->cgroup), &pids) != -ENOMEM
			    : !scans || list_processes(target, &pids);
	if (!target->scope && target->inherit && pids.count && !launch_is_held(&target->launch))
		fits &= add_descendants(target, &pids) != -ENOMEM;
	VEC_EACH(pid, &pids)
		fits &= list_threads(*pid, tasks);

	MAP_EACH_POINTER(const struct thread, thread, &target->threads)
		if (!scans || !thread->process->whole)
			fits &= VEC_PUSH(tasks,
					 (struct task_ids){ thread->process->pid, thread->tid });
	VEC_EACH(tid, &target->root_tids) {
		int32_t pid = procfs_pid_of(*tid);
		if (pid > 0 && !id_list_has(&target->root_pids, pid))
			fits &= VEC_PUSH(tasks, (struct task_ids){ pid, *tid });
	}
	return fits ? 0 : -ENOMEM;
}

struct thread *target_adopt(struct target *target, int32_t pid, int32_t tid, int64_t time_ns)
{
	struct proc_stat stat;
	return target_add_found(
		target, pid, tid,
		procfs_read_stat(pid, tid, &stat) == 0 ? stat.name : UNKNOWN_TASK_NAME, time_ns);
}

/*
 * Ends the threads that have moved to another cgroup. A thread that has just exited is not listed
 * either, but the record of its exit will end it.
 */
static void end_unlisted(struct target *target, const task_list *tasks, int64_t time_ns)
{
	SCOPED(map_free) struct map listed = { 0 };
	bool fits = true;
	VEC_EACH(task, tasks)
		fits &= map_insert(&listed, (uint32_t)task->pid) != NULL;
	MAP_EACH_POINTER(struct thread, thread, &target->threads) {
		struct proc_stat stat;
		if (fits && !map_find(&listed, (uint32_t)thread->process->pid) &&
		    target_read_stat(target, thread, &stat) == 0 && stat.has_memory)
			target_end(target, thread, time_ns);
	}
}

static void add_new(struct target *target, int64_t time_ns)
{
	SCOPED_VEC task_list tasks = { 0 };
	/* A task has its id a moment before /proc lists it, so each new id causes two scans. */
	int64_t newest_id = procfs_newest_id();
	target->settled_id = newest_id == target->newest_id ? newest_id : 0;
	target->newest_id = newest_id;
	bool fits = target_list(target, &tasks) == 0;
	VEC_EACH(task, &tasks) {
		struct proc_stat stat;
		if (target_thread(target, task->tid) ||
		    procfs_read_stat(task->pid, task->tid, &stat) != 0 || proc_stat_is_dead(&stat))
			continue;
		struct thread *thread =
			target_add_found(target, task->pid, task->tid, stat.name, time_ns);
		if (thread) {
			thread->ran_ticks = stat.ran_ticks;
			thread->busy_ns = stat.state == 'R' ? time_ns : 0;
		}
		if (thread && id_list_has(&target->root_tids, task->tid))
			thread->process->whole = id_list_has(&target->root_pids, task->pid);
	}
	if (target->scope == SCOPE_CGROUP && fits)
		end_unlisted(target, &tasks, time_ns);
}

void target_start(struct target *target, int64_t time_ns)
{
	add_new(target, time_ns);
	VEC_FREE(&target->root_pids);
	VEC_FREE(&target->root_tids);
}

void target_refresh(struct target *target, int64_t time_ns)
{
	uint32_t last_known_id = target->last_id;
	/* New threads come first, since a parent that has just ended still leads to children. */
	int64_t newest_id = procfs_newest_id();
	if (target->inherit &&
	    (!newest_id || newest_id != target->settled_id || target->scope == SCOPE_CGROUP))
		add_new(target, time_ns);

	MAP_EACH_POINTER(struct thread, thread, &target->threads) {
		struct proc_stat stat;
		if (thread->id > last_known_id)
			continue;
		int err = target_read_stat(target, thread, &stat);
		if (!err) {
			target_rename(target, thread, stat.name, time_ns);
			if (stat.state == 'R' || stat.ran_ticks != thread->ran_ticks)
				thread->busy_ns = time_ns;
			thread->ran_ticks = stat.ran_ticks;
		}
		if (err == -ESRCH || (!err && proc_stat_is_dead(&stat)))
			target_end(target, thread, time_ns);
	}
}
