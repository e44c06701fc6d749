/* What each thread waited for, and who held it, from the best source that is permitted. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "locks.h"

#define COLLECT_PERIOD_NS (100 * MS)
/* Without perf events the host finds a new thread this much after the poller may have. */
#define DISCOVERY_NS (40 * MS)

static struct process *process_for(struct locks *locks, const struct lanetop_task_event *event)
{
	struct process *process = table_find(&locks->processes, event->process);
	if (!process && (process = calloc(1, sizeof(*process)))) {
		process->pid = event->pid;
		process->image = ++locks->last_image;
		table_add(&locks->processes, &process->entry, event->process);
	}
	return process;
}

static void add_thread(struct locks *locks, const struct lanetop_task_event *event)
{
	struct thread *thread = malloc(sizeof(*thread));
	struct process *process = thread ? process_for(locks, event) : NULL;
	if (!process || locks->tasks->set_data(locks->host, event->task, thread) != 0) {
		free(thread);
		return;
	}
	*thread = (struct thread){ .task = event->task,
				   .tid = event->tid,
				   .process = process,
				   .activity = event->type == LANETOP_TASK_BORN ? AWAKE : UNSEEN,
				   .since_ns = MAX(event->time_ns, locks->blind_until_ns) };
	process->threads++;
	table_add(&locks->threads, &thread->entry, (uint32_t)event->tid);
	wait_poller_watch(locks->poller, event->pid, event->tid,
			  !(event->flags & LANETOP_TASK_PARTIAL));
}

static void remove_thread(struct locks *locks, struct thread *thread)
{
	struct process *process = thread->process;
	table_remove(&locks->threads, &thread->entry);
	free(thread);
	if (--process->threads)
		return;
	if (process->has_objects)
		objects_forget(locks, process);
	table_remove(&locks->processes, &process->entry);
	free(process->spares);
	free(process);
}

static void on_task(void *user, const struct lanetop_task_event *event)
{
	struct locks *locks = user;
	struct thread *thread = locks->tasks->data(locks->host, event->task);
	if (event->type == LANETOP_TASK_FOUND || event->type == LANETOP_TASK_BORN)
		add_thread(locks, event);
	if (!thread || (event->type != LANETOP_TASK_EXEC && event->type != LANETOP_TASK_END))
		return;
	/* At an exec the mappings are gone, and with them the meaning of what was seen before. */
	if (event->type == LANETOP_TASK_EXEC)
		thread->since_ns = MAX(thread->since_ns, event->time_ns);
	observations_apply(locks, event->time_ns);
	waits_end(locks, thread, event->time_ns);
	contention_move(locks, thread, NULL, event->time_ns);
	if (event->type == LANETOP_TASK_EXEC)
		thread->process->image = ++locks->last_image;
	else
		remove_thread(locks, thread);
}

static void choose_method(struct locks *locks)
{
	static const struct {
		const char *role, *limit;
	} limits[] = {
		[BY_SWITCHES] = { LANETOP_ROLE_LOCK,
				  "Holders are polled, so the blame is an estimate, known only for "
				  "glibc's mutexes and write locks, and has no site" },
		[BY_POLLING] = { LANETOP_ROLE_WAIT,
				 "Waits are polled, so their times are estimates and short ones go "
				 "uncounted; holders are known only for glibc's mutexes and write "
				 "locks, and have no site" },
	};
	const struct lanetop_host *host = locks->host;
	char note[1024] = "";
	const char *refusal = "locks.source asks for this";
	for (locks->method = (enum method)host->option_number(host, "source");; locks->method++) {
		if (locks->method != BY_TRACEPOINTS)
			snprintf(note, sizeof(note), "%s: %s.", limits[locks->method].limit,
				 refusal);
		if (events_open(locks, &refusal) == 0 || locks->method == BY_POLLING)
			break;
	}
	if (note[0])
		host->note(host, limits[locks->method].role, note);
}

static void locks_close(void *state)
{
	struct locks *locks = state;
	wait_poller_free(locks->poller);
	observations_drop(locks);
	objects_forget(locks, NULL);
	TABLE_EACH(thread, thread, &locks->threads)
		remove_thread(locks, thread);
	free(locks);
}

static int32_t locks_open(const struct lanetop_host *host, void **state)
{
	struct locks *locks = calloc(1, sizeof(*locks));
	if (!locks)
		return -ENOMEM;
	locks->host = host;
	locks->tasks = host->extension(host, LANETOP_EXTENSION_TASKS);
	locks->perf = host->extension(host, LANETOP_EXTENSION_PERF);
	locks->stacks = host->extension(host, LANETOP_EXTENSION_STACKS);
	choose_method(locks);
	/* With tracepoints no figure rests on the polls. */
	locks->poller = wait_poller_new(host->option_number(host, "poll") * MS *
						(locks->method == BY_TRACEPOINTS ? 3 : 1),
					locks->method == BY_POLLING);
	if (!locks->poller) {
		int err = -errno;
		free(locks);
		return err;
	}
	/* A track with no thread says that waits are followed, even if none comes. */
	host->track(host, &(struct lanetop_track){ .size = sizeof(struct lanetop_track),
						   .kind = LANETOP_TRACK_SLICES,
						   .name = "waits",
						   .role = LANETOP_ROLE_WAIT,
						   .estimated = locks->method == BY_POLLING });
	locks->tasks->watch(host, on_task, locks);
	host->set_period(host, locks->has_records ? 0 : COLLECT_PERIOD_NS);
	*state = locks;
	return 0;
}

static int32_t locks_collect(void *state, int64_t now_ns)
{
	observations_apply(state, now_ns - DISCOVERY_NS);
	waits_flush(state);
	return 0;
}

static void locks_control(void *state, uint32_t command, int64_t time_ns)
{
	struct locks *locks = state;
	if (command != LANETOP_CONTROL_RESUME && command != LANETOP_CONTROL_PAUSE)
		return;
	observations_apply(locks, time_ns);
	waits_forget(locks, time_ns, time_ns);
	locks->collecting = command == LANETOP_CONTROL_RESUME;
	wait_poller_run(locks->poller, locks->collecting);
}

static const struct lanetop_option options[] = {
	{ sizeof(options[0]), LANETOP_OPTION_CHOICE, "source", "tracepoints",
	  "The best source to try; a later one is used where it is refused", 0, 0,
	  "tracepoints|switches|proc" },
	{ sizeof(options[0]), LANETOP_OPTION_INTEGER, "poll", "10",
	  "Milliseconds between looks at /proc; three times that with tracepoints", 1, 1000, NULL },
	{ sizeof(options[0]), LANETOP_OPTION_INTEGER, "stacks", "1000",
	  "The most stacks a second of waits, and of releases; the rest borrow one", 0, 100000,
	  NULL },
	{ sizeof(options[0]), LANETOP_OPTION_BOOLEAN, "futex_calls", "yes",
	  "Trace futex calls too, once lock waits prove many and short", 0, 0, NULL },
	{ 0 },
};

const struct lanetop_plugin lanetop_plugin_v1 = {
	.size = sizeof(lanetop_plugin_v1),
	.abi_level = LANETOP_ABI_LEVEL,
	.name = "locks",
	.description = "What each thread waits for, with its stack, and who holds the locks",
	.options = options,
	.open = locks_open,
	.collect = locks_collect,
	.close = locks_close,
	.control = locks_control,
};
