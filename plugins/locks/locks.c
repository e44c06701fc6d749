/*
 * The locks plugin shows what each thread waited for, and which thread held it. It uses the best
 * source of data that is permitted.
 */

#include "call_sites.h"
#include "contention.h"
#include "events.h"
#include "fd_names.h"
#include "observations.h"
#include "wait_poller.h"
#include "waits.h"

#define COLLECT_PERIOD_NS (100 * MS)
/* Without perf events, the host may find a new thread this much later than the poller does. */
#define DISCOVERY_NS (40 * MS)

static void add_thread(struct locks *locks, const struct lanetop_task_event *event)
{
	task_table_update(&locks->table, event);
	struct thread *thread = task_table_thread(&locks->table, event->tid);
	if (!thread)
		return;
	thread->process = thread->task.process;
	if (!thread->process->image)
		thread->process->image = ++locks->last_image;
	/* A thread that was born before collection began may have begun to wait unseen. */
	bool is_new = event->type == LANETOP_TASK_BORN && event->time_ns >= locks->blind_until_ns;
	thread->activity = is_new ? AWAKE : UNSEEN;
	thread->since_ns = MAX(event->time_ns, locks->blind_until_ns);
	locks->tasks->set_data(locks->host, event->task, thread);
	wait_poller_watch(locks->poller, event->pid, event->tid,
			  !(event->flags & LANETOP_TASK_PARTIAL));
}

static void remove_thread(struct locks *locks, struct thread *thread,
			  const struct lanetop_task_event *event)
{
	struct process *process = thread->process;
	call_site_assign(locks, &thread->site, &(struct call_site){ 0 });
	call_site_assign(locks, &thread->wait.site, &(struct call_site){ 0 });
	if (process->task.thread_count == 1) {
		objects_forget(locks, process);
		VEC_FREE(&process->spare_tracks);
	}
	task_table_update(&locks->table, event);
}

static void on_task(void *user, const struct lanetop_task_event *event)
{
	struct locks *locks = user;
	struct thread *thread = task_table_thread(&locks->table, event->tid);
	if (task_event_begins(event))
		add_thread(locks, event);
	if (!thread || (event->type != LANETOP_TASK_EXEC && event->type != LANETOP_TASK_END))
		return;
	/* An exec replaces the mappings, so earlier observations can no longer be interpreted. */
	if (event->type == LANETOP_TASK_EXEC)
		thread->since_ns = MAX(thread->since_ns, event->time_ns);
	observations_apply(locks, event->time_ns);
	waits_end(locks, thread, event->time_ns);
	contention_move(locks, thread, NULL, event->time_ns);
	if (event->type == LANETOP_TASK_EXEC)
		thread->process->image = ++locks->last_image;
	else
		remove_thread(locks, thread, event);
}

/* The host itself releases the stacks that are still kept. */
static void locks_close(void *state)
{
	struct locks *locks = state;
	wait_poller_free(locks->poller);
	MAP_EACH_POINTER(struct process, process, &locks->table.processes)
		VEC_FREE(&process->spare_tracks);
	task_table_free(&locks->table);
	map_free_pointers(&locks->objects);
	map_free(&locks->labels);
	free(locks->events);
	free(locks->site_cache);
	free(locks->fd_names);
	free(locks);
}

static int32_t locks_open(const struct lanetop_host *host, void **state)
{
	struct locks *locks = NEW(struct locks, .host = host);
	if (!locks)
		return -ENOMEM;
	locks->tasks = host->extension(host, LANETOP_EXTENSION_TASKS);
	locks->stacks = host->extension(host, LANETOP_EXTENSION_STACKS);
	locks->table = TASK_TABLE(struct thread, struct process);
	locks->site_cache = calloc(CACHED_SITES, sizeof(*locks->site_cache));
	locks->fd_names = fd_names_new();
	bool has_records = events_open(locks);
	/* With tracepoints no figure depends on the polls, so they can be less frequent. */
	int64_t period_ns =
		host->option_number(host, "poll") * MS * (locks->method == BY_TRACEPOINTS ? 3 : 1);
	int err = wait_poller_new(host, period_ns, locks->method == BY_POLLING, &locks->poller);
	if (!locks->site_cache || !locks->fd_names || !locks->events)
		err = -ENOMEM;
	if (err) {
		locks_close(locks);
		return err;
	}
	/* A track without a thread tells the views that waits are recorded, even if none occurs. */
	DECLARE_TRACK(host, LANETOP_TRACK_SLICES, "waits", .role = LANETOP_ROLE_WAIT,
		      .estimated = locks->method == BY_POLLING);
	host_watch_tasks(host, on_task, locks);
	host->set_period(host, has_records ? 0 : COLLECT_PERIOD_NS);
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
	locks->is_collecting = command == LANETOP_CONTROL_RESUME;
	observations_restart(locks, time_ns, time_ns);
}

static const struct lanetop_option options[] = {
	CHOICE_OPTION("source", "tracepoints", "tracepoints|switches|proc",
		      "The first source of waits to try; if it is refused, the next is used"),
	INTEGER_OPTION("poll", "10", 1, 1000,
		       "Milliseconds between polls of /proc; tripled with tracepoints"),
	INTEGER_OPTION("stacks", "1000", 0, 100000,
		       "Stacks per second for waits, and for releases; the rest reuse one"),
	BOOLEAN_OPTION("futex_calls", "yes",
		       "Also trace futex calls, if lock waits are many and short"),
	{ 0 },
};

DEFINE_PLUGIN("locks", "What each thread waits for, with its stack, and who holds the locks",
	      .options = options, .open = locks_open, .collect = locks_collect,
	      .close = locks_close, .control = locks_control);
