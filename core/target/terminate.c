/* Ends a command that we launched. An attached process is never signalled. */
#include <poll.h>
#include <signal.h>

#include "base/system.h"
#include "target/target.h"

#define GRACE_NS (2 * SECOND)

struct victim {
	int32_t pid;
	int64_t birth_ticks; /* tells it from a later process with the same pid */
};
typedef VEC(struct victim) victim_list;

/* Finds the descendants even where --no-inherit kept them out of the target. */
static void list_descendants(const struct target *target, victim_list *victims)
{
	struct target family = { .inherit = true, .lists_all = true };
	task_list tasks = { 0 };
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
		    !VEC_PUSH(victims, (struct victim){ task->pid, stat.birth_ticks }))
			break;
	}
	VEC_FREE(&tasks);
	VEC_FREE(&family.root_pids);
	map_free(&family.strangers);
}

/* Returns whether anything was left to signal. */
static bool signal_all(struct target *target, const victim_list *victims, int signal)
{
	bool any = !launch_poll(&target->launch);
	if (any)
		kill(target->launch.pid, signal);
	VEC_EACH(victim, victims) {
		struct proc_stat stat;
		if (procfs_read_stat(victim->pid, victim->pid, &stat) == 0 &&
		    stat.birth_ticks == victim->birth_ticks && !proc_stat_is_dead(&stat))
			any |= kill(victim->pid, signal) == 0;
	}
	return any;
}

static bool await_end(struct target *target, const victim_list *victims)
{
	for (int64_t deadline_ns = clock_now_ns() + GRACE_NS; signal_all(target, victims, 0);
	     poll(NULL, 0, 5))
		if (clock_now_ns() > deadline_ns)
			return false;
	return true;
}

void target_terminate(struct target *target)
{
	if (!target->launch.pid || launch_is_held(&target->launch))
		return;
	victim_list victims = { 0 };
	list_descendants(target, &victims);
	signal_all(target, &victims, SIGTERM);
	signal_all(target, &victims, SIGCONT); /* a stopped process would not see it */
	if (!await_end(target, &victims)) {
		list_descendants(target, &victims);
		launch_signal(&target->launch, SIGKILL);
		signal_all(target, &victims, SIGKILL);
		await_end(target, &victims);
	}
	VEC_FREE(&victims);
}
