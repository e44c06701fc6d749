/* Follows a perf.data's threads. Some that it has samples of were never announced. */
#include <stdlib.h>

#include "import/perf/replay.h"

void tasks_listen(void *user, const struct target_event *event)
{
	struct replay *replay = user;
	uint32_t id = event->thread->id;
	task_updates_apply(&replay->tracks, replay->stacks, event, false);
	if (event->type == LANETOP_TASK_FOUND || event->type == LANETOP_TASK_BORN) {
		struct activity *activity = calloc(1, sizeof(*activity));
		if (!activity || !map_set_pointer(&replay->activities, id, activity)) {
			free(activity);
			replay->file.failed = true;
		}
	}
	states_on_task(replay, event);
	if (event->type != LANETOP_TASK_END)
		return;
	task_updates_end(&replay->tracks, replay->stacks, event);
	free(map_pointer(&replay->activities, id));
	map_remove(&replay->activities, id);
}

static void end(struct replay *replay, struct thread *thread)
{
	const struct activity *activity = activity_of(replay, thread);
	target_end(replay->target, thread,
		   activity && activity->exit_ns ? MAX(activity->exit_ns, activity->seen_ns + 1)
						 : replay->now_ns);
}

struct thread *tasks_thread(struct replay *replay, int32_t pid, int32_t tid)
{
	struct thread *thread = target_thread(replay->target, tid);
	if (thread || tid <= 0 || pid <= 0)
		return thread;
	const struct process *process = map_pointer(&replay->target->processes, (uint32_t)pid);
	return target_add(replay->target, pid, tid, process ? process->name : "[unknown]",
			  (struct target_event){ .type = LANETOP_TASK_FOUND, .cpu = -1 });
}

static void apply_fork(struct replay *replay, struct bytes body, int64_t time_ns)
{
	int32_t pid = (int32_t)bytes_number(&body, 4);
	bytes_take(&body, 4);
	int32_t tid = (int32_t)bytes_number(&body, 4);
	int32_t parent_tid = (int32_t)bytes_number(&body, 4);
	struct thread *earlier = target_thread(replay->target, tid);
	/* The recorder announces the threads that it finds as if they were born at time 0. */
	if (!time_ns || tid <= 0 || pid <= 0) {
		tasks_thread(replay, pid, tid);
		return;
	}
	if (earlier)
		end(replay, earlier);
	const struct thread *parent = target_thread(replay->target, parent_tid);
	target_add(replay->target, pid, tid, parent ? parent->name : "[unknown]",
		   (struct target_event){ .type = LANETOP_TASK_BORN,
					  .time_ns = replay->now_ns,
					  .by_tid = parent ? parent_tid : 0,
					  .cpu = -1,
					  .forked_from = parent && parent->process->pid != pid
								 ? parent->process
								 : NULL });
}

static void apply_comm(struct replay *replay, struct bytes body, const struct timed_record *record)
{
	int32_t pid = (int32_t)bytes_number(&body, 4);
	struct thread *thread = tasks_thread(replay, pid, (int32_t)bytes_number(&body, 4));
	struct activity *activity = activity_of(replay, thread);
	bool is_exec = record->header->misc & PERF_RECORD_MISC_COMM_EXEC;
	if (!activity)
		return;
	if (is_exec)
		thread->exec_ns = replay->now_ns;
	target_rename(replay->target, thread, bytes_text(&body), replay->now_ns);
	if (!is_exec)
		return;
	activity->exit_ns = 0; /* that was the leader's, whose id this thread has taken */
	stacks_exec(replay->stacks, thread->process->id);
	target_exec(replay->target, thread, replay->now_ns, record_cpu(record));
}

/* An event on a whole CPU goes on telling of a thread while it exits. */
static void apply_exit(struct replay *replay, struct bytes body)
{
	bytes_take(&body, 8);
	const struct thread *thread =
		target_thread(replay->target, (int32_t)bytes_number(&body, 4));
	struct activity *activity = activity_of(replay, thread);
	if (!activity)
		return;
	activity->exit_ns = replay->now_ns;
	replay->file.failed |= !VEC_PUSH(&replay->exiting, thread->id);
}

void tasks_apply(struct replay *replay, const struct timed_record *record)
{
	struct bytes body = record_body(record->header);
	if (record->header->type == PERF_RECORD_FORK)
		apply_fork(replay, body, record->origin.time_ns);
	else if (record->header->type == PERF_RECORD_COMM)
		apply_comm(replay, body, record);
	else
		apply_exit(replay, body);
}

void tasks_reap(struct replay *replay, int64_t before_ns)
{
	size_t kept = 0;
	VEC_EACH(id, &replay->exiting) {
		struct thread *thread = map_pointer(&replay->target->threads_by_id, *id);
		const struct activity *activity = activity_of(replay, thread);
		if (!activity || !activity->exit_ns)
			continue;
		if (MAX(activity->exit_ns, activity->seen_ns) < before_ns)
			end(replay, thread);
		else
			replay->exiting.items[kept++] = *id;
	}
	replay->exiting.count = kept;
}
