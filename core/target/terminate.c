/* Finds a launched command's descendants, and signals them until all have ended. */
#include "target/terminate.h"

#include <poll.h>
#include <signal.h>

#include "base/system.h"
#include "target/discover.h"

#define GRACE_NS (2 * SECOND)

struct descendant {
	int32_t pid;
	int64_t birth_ticks; /* tells the process from a later one with the same pid */
};
typedef VEC(struct descendant) descendant_list;

/* This also finds the descendants that --no-inherit has kept out of the target. */
static void list_descendants(const struct target *target, descendant_list *descendants)
{
	struct target family = { .inherit = true, .lists_all = true };
	SCOPED_VEC task_list tasks = { 0 };
	bool listed = target->launch.exited || VEC_PUSH(&family.root_pids, target->launch.pid);
	MAP_EACH(slot, &target->processes)
		if ((int32_t)slot->key != target->launch.pid)
			listed &= VEC_PUSH(&family.root_pids, (int32_t)slot->key);
	if (listed)
		target_list(&family, &tasks);

	VEC_EACH(task, &tasks) {
		struct proc_stat stat;
		if (task->tid == task->pid && task->pid != target->launch.pid &&
		    procfs_read_stat(task->pid, task->pid, &stat) == 0 &&
		    !VEC_PUSH(descendants, (struct descendant){ task->pid, stat.birth_ticks }))
			break;
	}
	VEC_FREE(&family.root_pids);
	map_free(&family.other_pids);
}

/* Returns whether anything was left to signal. */
static bool signal_all(struct target *target, const descendant_list *descendants, int signal)
{
	bool any = !launch_poll(&target->launch);
	if (any)
		kill(target->launch.pid, signal);
	VEC_EACH(descendant, descendants) {
		struct proc_stat stat;
		if (procfs_read_stat(descendant->pid, descendant->pid, &stat) == 0 &&
		    stat.birth_ticks == descendant->birth_ticks && !proc_stat_is_dead(&stat))
			any |= kill(descendant->pid, signal) == 0;
	}
	return any;
}

static bool await_end(struct target *target, const descendant_list *descendants)
{
	for (int64_t deadline_ns = clock_now_ns() + GRACE_NS; signal_all(target, descendants, 0);
	     poll(NULL, 0, 5))
		if (clock_now_ns() > deadline_ns)
			return false;
	return true;
}

void target_terminate(struct target *target)
{
	if (!target->launch.pid || launch_is_held(&target->launch))
		return;
	SCOPED_VEC descendant_list descendants = { 0 };
	list_descendants(target, &descendants);
	signal_all(target, &descendants, SIGTERM);
	signal_all(target, &descendants, SIGCONT); /* a stopped process would not act on SIGTERM */
	if (!await_end(target, &descendants)) {
		list_descendants(target, &descendants);
		launch_signal(&target->launch, SIGKILL);
		signal_all(target, &descendants, SIGKILL);
		await_end(target, &descendants);
	}
}
