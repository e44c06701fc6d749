/* Finds the target's threads in /proc. */
#include <unistd.h>

#include "target/target.h"

struct child {
	int32_t pid, parent_pid;
};
typedef VEC(struct child) child_list;

static bool is_ours(const struct target *target, int32_t pid)
{
	const struct process *process = map_pointer(&target->processes, (uint32_t)pid);
	return process ? process->whole : id_list_has(&target->root_pids, pid);
}

/* The processes that are neither ours nor known strangers, with their parents. */
static int list_unknown(struct target *target, struct map *strangers, child_list *unknown)
{
	id_list pids = { 0 };
	int err = procfs_list_processes(&pids);
	VEC_EACH(pid, &pids) {
		struct proc_stat stat;
		if (is_ours(target, *pid))
			continue;
		map_set_number(strangers, (uint32_t)*pid, 1);
		if (map_number(&target->strangers, (uint32_t)*pid) || *pid == getpid() ||
		    procfs_read_stat(*pid, *pid, &stat) != 0)
			continue;
		if (!VEC_PUSH(unknown, (struct child){ *pid, stat.parent_pid }))
			err = -ENOMEM;
	}
	VEC_FREE(&pids);
	return err;
}

/* Each process on the machine is read once; then only the folder is listed. */
static int add_descendants(struct target *target, id_list *pids)
{
	struct map strangers = { 0 };
	child_list unknown = { 0 };
	int err = list_unknown(target, &strangers, &unknown);
	for (size_t i = 0; i < pids->count; i++)
		VEC_EACH(child, &unknown) {
			if (child->parent_pid != pids->items[i] ||
			    (!target->lists_all && !procfs_may_inspect(child->pid)))
				continue;
			child->parent_pid = 0;
			map_remove(&strangers, (uint32_t)child->pid);
			if (!VEC_PUSH(pids, child->pid))
				err = -ENOMEM;
		}
	map_free(&target->strangers);
	target->strangers = strangers;
	VEC_FREE(&unknown);
	return err;
}

static bool list_processes(const struct target *target, id_list *pids)
{
	bool whole = true;
	MAP_EACH(slot, &target->processes) {
		const struct process *process = slot->pointer;
		if (process->whole)
			whole &= VEC_PUSH(pids, process->pid);
	}
	VEC_EACH(pid, &target->root_pids)
		if (!map_find(&target->processes, (uint32_t)*pid))
			whole &= VEC_PUSH(pids, *pid);
	/* Between its exec and the record of that. */
	if (target->launch.pid && !target->launch.exited && !target->last_id && !pids->count)
		whole &= VEC_PUSH(pids, target->launch.pid);
	return whole;
}

static bool list_threads(int32_t pid, task_list *tasks)
{
	id_list tids = { 0 };
	bool whole = procfs_list_threads(pid, &tids) != -ENOMEM;
	VEC_EACH(tid, &tids)
		whole &= VEC_PUSH(tasks, (struct task_ids){ pid, *tid });
	VEC_FREE(&tids);
	return whole;
}

int target_list(struct target *target, task_list *tasks)
{
	bool starting = target->root_pids.count || target->root_tids.count;
	bool scans = starting || target->inherit;
	id_list pids = { 0 };
	bool whole = target->scope ? scope_list(target, &pids) != -ENOMEM
				   : !scans || list_processes(target, &pids);
	if (!target->scope && target->inherit && pids.count && !launch_is_held(&target->launch))
		whole &= add_descendants(target, &pids) != -ENOMEM;
	VEC_EACH(pid, &pids)
		whole &= list_threads(*pid, tasks);
	VEC_FREE(&pids);

	MAP_EACH(slot, &target->threads) {
		const struct thread *thread = slot->pointer;
		if (!scans || !thread->process->whole)
			whole &= VEC_PUSH(tasks,
					  (struct task_ids){ thread->process->pid, thread->tid });
	}
	VEC_EACH(tid, &target->root_tids) {
		int32_t pid = procfs_pid_of(*tid);
		if (pid > 0 && !id_list_has(&target->root_pids, pid))
			whole &= VEC_PUSH(tasks, (struct task_ids){ pid, *tid });
	}
	return whole ? 0 : -ENOMEM;
}

static struct thread *add_found(struct target *target, int32_t pid, int32_t tid, const char *name,
				int64_t time_ns)
{
	return target_add(
		target, pid, tid, name,
		(struct target_event){ .type = LANETOP_TASK_FOUND, .time_ns = time_ns, .cpu = -1 });
}

struct thread *target_adopt(struct target *target, int32_t pid, int32_t tid, int64_t time_ns)
{
	struct proc_stat stat;
	return add_found(target, pid, tid,
			 procfs_read_stat(pid, tid, &stat) == 0 ? stat.name : "[unknown]", time_ns);
}

/* Those that have moved to another cgroup. One that has just exited is left to its record. */
static void end_unlisted(struct target *target, const task_list *tasks, int64_t time_ns)
{
	struct map listed = { 0 };
	id_list gone = { 0 };
	bool whole = true;
	VEC_EACH(task, tasks)
		whole &= map_insert(&listed, (uint32_t)task->pid) != NULL;
	MAP_EACH(slot, &target->threads) {
		struct thread *thread = slot->pointer;
		struct proc_stat stat;
		if (whole && !map_find(&listed, (uint32_t)thread->process->pid) &&
		    target_read_stat(target, thread, &stat) == 0 && stat.has_memory)
			whole = VEC_PUSH(&gone, thread->tid);
	}
	VEC_EACH(tid, &gone)
		target_end(target, target_thread(target, *tid), time_ns);
	VEC_FREE(&gone);
	map_free(&listed);
}

static void add_new(struct target *target, int64_t time_ns)
{
	task_list tasks = { 0 };
	/* An id is given out before /proc lists its task, so it takes two scans to be sure. */
	int64_t newest_id = procfs_newest_id();
	target->settled_id = newest_id == target->newest_id ? newest_id : 0;
	target->newest_id = newest_id;
	bool whole = target_list(target, &tasks) == 0;
	VEC_EACH(task, &tasks) {
		struct proc_stat stat;
		if (target_thread(target, task->tid) ||
		    procfs_read_stat(task->pid, task->tid, &stat) != 0 || proc_stat_is_dead(&stat))
			continue;
		struct thread *thread = add_found(target, task->pid, task->tid, stat.name, time_ns);
		if (thread) {
			thread->ran_ticks = stat.ran_ticks;
			thread->busy_ns = stat.state == 'R' ? time_ns : 0;
		}
		if (thread && id_list_has(&target->root_tids, task->tid))
			thread->process->whole = id_list_has(&target->root_pids, task->pid);
	}
	if (target->scope == SCOPE_CGROUP && whole)
		end_unlisted(target, &tasks, time_ns);
	VEC_FREE(&tasks);
}

void target_start(struct target *target, int64_t time_ns)
{
	add_new(target, time_ns);
	VEC_FREE(&target->root_pids);
	VEC_FREE(&target->root_tids);
}

void target_refresh(struct target *target, int64_t time_ns)
{
	id_list tids = { 0 };
	MAP_EACH(slot, &target->threads)
		if (!VEC_PUSH(&tids, (int32_t)slot->key))
			break;
	/* New ones first: a parent that has just ended still leads to its children. */
	int64_t newest_id = procfs_newest_id();
	if (target->inherit &&
	    (!newest_id || newest_id != target->settled_id || target->scope == SCOPE_CGROUP))
		add_new(target, time_ns);

	VEC_EACH(tid, &tids) {
		struct thread *thread = target_thread(target, *tid);
		struct proc_stat stat;
		int err = thread ? target_read_stat(target, thread, &stat) : -ENOENT;
		if (!err) {
			target_rename(target, thread, stat.name, time_ns);
			if (stat.state == 'R' || stat.ran_ticks != thread->ran_ticks)
				thread->busy_ns = time_ns;
			thread->ran_ticks = stat.ran_ticks;
		}
		if (err == -ESRCH || (!err && proc_stat_is_dead(&stat)))
			target_end(target, thread, time_ns);
	}
	VEC_FREE(&tids);
}
