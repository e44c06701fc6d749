/*
 * Runs the collector thread's event loop, and pauses, resumes and ends a run. The collector holds
 * the lock except while it waits, so another thread's request runs between two of its rounds.
 */
#include "scheduler/scheduler.h"

#include <sys/epoll.h>
#include <sys/syscall.h>

#include "base/period.h"
#include "base/process/crash.h"
#include "base/process/signals.h"
#include "base/system.h"
#include "ingest/run_facts.h"
#include "ingest/task_updates.h"
#include "perf/counting/counting.h"
#include "scheduler/instance.h"
#include "scheduler/pause_watch.h"
#include "scheduler/process_watch.h"
#include "scheduler/stop_signal.h"
#include "target/app.h"
#include "target/discover.h"
#include "target/permission.h"
#include "target/status.h"
#include "target/terminate.h"

#define TICK_NS (100 * MS)
#define SMALL_BATCH_BYTES (64 * KIB)
#define OWN_CPU_PERIOD_NS (250 * MS)
/*
 * Without perf events, /proc is searched for threads that have started or ended. The time between
 * two searches is at least the shortest period, and at least DUTY times what a search cost.
 */
#define SHORTEST_REFRESH_NS (20 * MS)
#define SHORTEST_WIDE_REFRESH_NS (200 * MS)
#define REFRESH_DUTY 100
#define WIDE_REFRESH_DUTY 1000

struct scheduler {
	pthread_mutex_t lock;
	pthread_t thread;
	bool has_thread;
	int exit_status;
	int wake_fd, finished_fd, command_fd, stop_fd;
	struct run run;
	VEC(struct instance *) instances;
	struct process_watch processes;
	struct pause_watch gc_pauses;
	struct gap pause;
	int64_t resume_ns, end_ns; /* when --delay and --duration run out, or FOREVER */
	int64_t tick_ns;           /* when the journal is next flushed; 0 means at once */
	int64_t refresh_ns; /* when /proc is next searched; FOREVER if perf reports all tasks */
	uint32_t own_source, own_track; /* for the counter of lanetop's own CPU time */
	int64_t own_read_ns;
};

static void count_own_cpu(struct scheduler *scheduler, int64_t time_ns, int64_t used_ns)
{
	struct lanetop_record record = { .type = LANETOP_RECORD_COUNTER,
					 .track = scheduler->own_track,
					 .time_ns = time_ns,
					 .value = (double)used_ns };
	tracks_emit(scheduler->run.tracks, scheduler->own_source, &record);
	scheduler->own_read_ns = time_ns;
}

static void refresh_tasks(struct scheduler *scheduler, int64_t now_ns)
{
	const struct run *run = &scheduler->run;
	/* /proc shows the present, so first deliver all the perf records up to the present. */
	if (run->perf)
		now_ns = perf_deliver(run->perf, true);
	int64_t before_ns = clock_thread_cpu_ns();
	target_refresh(run->target, now_ns);
	if (run->perf)
		perf_follow_busy(run->perf, now_ns);
	int64_t cost_ns = clock_thread_cpu_ns() - before_ns;
	int64_t period_ns = MAX(cost_ns * REFRESH_DUTY, SHORTEST_REFRESH_NS);
	if (run->target->scope)
		period_ns = MAX(cost_ns * WIDE_REFRESH_DUTY, SHORTEST_WIDE_REFRESH_NS);
	/* A costly search runs at whole seconds, together with the other costly polls. */
	scheduler->refresh_ns = period_ns > SECOND / 2 ? period_next_multiple_ns(SECOND, now_ns)
						       : now_ns + period_ns;
}

/* Handles everything that has happened so far, and returns the time that this reaches. */
static int64_t catch_up(struct scheduler *scheduler)
{
	if (scheduler->run.perf)
		return perf_deliver(scheduler->run.perf, true);
	int64_t now_ns = clock_now_ns();
	refresh_tasks(scheduler, now_ns);
	return now_ns;
}

static void flush_all(struct scheduler *scheduler, int64_t end_ns)
{
	/* Reading symbols is part of lanetop's own cost, so the names are awaited first. */
	journal_flush(scheduler->run.journal, 0, true);
	count_own_cpu(scheduler, end_ns, clock_own_cpu_ns());
	journal_flush(scheduler->run.journal, end_ns, true);
}

/* Brings the store up to the present, and returns the time up to which it is complete. */
static int64_t sync_store(struct scheduler *scheduler)
{
	int64_t end_ns = catch_up(scheduler);
	VEC_EACH(instance, &scheduler->instances)
		if (scheduler->run.state == RUN_COLLECTING)
			instance_collect_early(*instance, clock_now_ns());
	flush_all(scheduler, end_ns);
	return end_ns;
}

static int64_t resume_collecting(struct scheduler *scheduler)
{
	struct run *run = &scheduler->run;
	if (run_has_started(run))
		catch_up(scheduler);
	int64_t now_ns = run->perf ? perf_resume(run->perf) : clock_now_ns();
	if (!run_has_started(run))
		journal_set_origin(run->journal, now_ns);
	run->state = RUN_COLLECTING;
	scheduler->resume_ns = FOREVER;
	journal_end_gap(run->journal, &scheduler->pause, now_ns);
	VEC_EACH(instance, &scheduler->instances)
		instance_resume(*instance, now_ns);
	return now_ns;
}

static int64_t pause_collecting(struct scheduler *scheduler)
{
	int64_t now_ns =
		scheduler->run.perf ? perf_pause(scheduler->run.perf) : catch_up(scheduler);
	process_watch_poll(&scheduler->processes, now_ns);
	pause_watch_poll(&scheduler->gc_pauses, FOREVER);
	VEC_EACH(instance, &scheduler->instances)
		instance_pause(*instance, now_ns);
	scheduler->run.state = RUN_PAUSED;
	return now_ns;
}

static void finish(struct scheduler *scheduler)
{
	struct run *run = &scheduler->run;
	struct launch *launch = &run->target->launch;
	bool exited = launch_poll(launch);
	int64_t end_ns =
		run->state == RUN_COLLECTING ? pause_collecting(scheduler) : catch_up(scheduler);
	if (exited && target_is_alive(run->target))
		journal_note(run->journal, NULL,
			     "The command left processes running, which were followed only until "
			     "the command ended; attach to them with -p.");
	if (exited)
		journal_fact(run->journal, FACT_EXIT_STATUS, "%d", launch->status);
	flush_all(scheduler, end_ns);
	if (!exited)
		target_terminate(run->target);

	scheduler->exit_status = exited ? launch->status : -1;
	run->state = RUN_FINISHED;
	wakeup_signal(scheduler->finished_fd);
	wakeup_signal(scheduler->wake_fd);
}

/* Undelivered records may tell of a new thread, so they are read before the run is ended. */
static bool target_has_ended(struct scheduler *scheduler)
{
	struct target *target = scheduler->run.target;
	if (target->launch.pid)
		return launch_poll(&target->launch);
	if (target->scope || target_is_alive(target))
		return false;
	catch_up(scheduler);
	return !target_is_alive(target);
}

static void follow_app(const struct run *run)
{
	if (!run->target->app.package || !run->target->inherit || !app_find(run->target))
		return;
	if (run->perf)
		perf_attach_new(run->perf);
	target_start(run->target, clock_now_ns());
}

/*
 * A recording may lose only its last second if lanetop is killed. And the store keeps to its limit
 * by dropping old time, so time must advance while plugins emit much.
 */
static bool is_hurried(const struct scheduler *scheduler)
{
	const struct run *run = &scheduler->run;
	return !scheduler->tick_ns || run->options.has_screen || run->options.tap ||
	       batch_bytes(journal_batch(run->journal)) > SMALL_BATCH_BYTES;
}

static void tick(struct scheduler *scheduler, int64_t now_ns)
{
	struct names *names = namer_idle_names(journal_namer(scheduler->run.journal));
	if (names && stacks_retire_unused(scheduler->run.stacks, now_ns)) {
		names_drop_retired(names);
		names_drop_retired(scheduler->run.names);
	}
	struct perf *perf = scheduler->run.perf;
	int64_t end_ns = !perf                   ? now_ns
			 : is_hurried(scheduler) ? perf_deliver(perf, false)
						 : perf_deliver_unless_it_can_wait(perf);
	follow_app(&scheduler->run);
	pause_watch_poll(&scheduler->gc_pauses, end_ns);
	if (now_ns - scheduler->own_read_ns >= OWN_CPU_PERIOD_NS)
		count_own_cpu(scheduler, now_ns, clock_own_cpu_ns());
	if (scheduler->run.state == RUN_COLLECTING && now_ns >= scheduler->processes.due_ns)
		process_watch_poll(&scheduler->processes, end_ns);
	journal_flush(scheduler->run.journal, end_ns, false);
	scheduler->tick_ns = perf ? perf_due_ns(perf) : now_ns + TICK_NS;
	if (target_has_ended(scheduler))
		finish(scheduler);
}

/* Does everything that is due, and returns the next deadline. */
static int64_t handle_deadlines(struct scheduler *scheduler)
{
	const struct run *run = &scheduler->run;
	int64_t now_ns = clock_now_ns();
	if (now_ns >= scheduler->resume_ns)
		resume_collecting(scheduler);
	if (now_ns >= scheduler->refresh_ns)
		refresh_tasks(scheduler, now_ns);
	int64_t next_ns = run->perf ? counting_follow(perf_counting(run->perf), now_ns) : FOREVER;
	for (size_t i = 0; run->state == RUN_COLLECTING && i < scheduler->instances.count; i++) {
		int64_t due_ns = instance_collect_if_due(scheduler->instances.items[i], now_ns);
		next_ns = MIN(next_ns, due_ns);
	}
	next_ns = MIN(next_ns, MIN(scheduler->resume_ns, scheduler->refresh_ns));
	if (now_ns >= scheduler->end_ns)
		finish(scheduler);
	else if (now_ns >= scheduler->tick_ns)
		tick(scheduler, now_ns);
	int64_t stretch_end_ns = run->perf ? perf_limit_overhead(run->perf) : FOREVER;
	next_ns = MIN(next_ns, stretch_end_ns);
	return MIN(next_ns, MIN(scheduler->tick_ns, scheduler->end_ns));
}

static void *collect(void *argument)
{
	struct scheduler *scheduler = argument;
	pthread_mutex_lock(&scheduler->lock);
	while (scheduler->run.state != RUN_FINISHED) {
		int64_t deadline_ns = handle_deadlines(scheduler);
		pthread_mutex_unlock(&scheduler->lock);
		struct epoll_event events[16];
		int count = epoll_wait(scheduler->run.epoll_fd, events, COUNT_OF(events),
				       clock_timeout_ms(deadline_ns));
		pthread_mutex_lock(&scheduler->lock);
		for (int i = 0; i < count && scheduler->run.state != RUN_FINISHED; i++)
			run_call_watch(&scheduler->run, events[i].data.fd);
	}
	/*
	 * This comes after the end of the run has been announced, because the kernel takes a while
	 * to close the last user of a tracepoint, and nobody needs to wait for that.
	 */
	VEC_EACH(instance, &scheduler->instances)
		instance_close(*instance, clock_now_ns());
	perf_free(scheduler->run.perf);
	scheduler->run.perf = NULL;
	pthread_mutex_unlock(&scheduler->lock);
	return NULL;
}

static void *collect_guarded(void *argument)
{
	return crash_run_thread(collect, argument);
}

static void describe_run(struct scheduler *scheduler, int64_t start_ns)
{
	const struct run *run = &scheduler->run;
	run_facts_add(run->journal, run->target);
	if (scheduler->refresh_ns != FOREVER)
		journal_note(
			run->journal, NULL,
			"Threads are found by polling /proc, so short-lived ones can be missing.");

	struct lanetop_track own = { .kind = LANETOP_TRACK_TOTAL,
				     .name = "lanetop's own CPU",
				     .role = ROLE_OWN_CPU,
				     .unit = "ns" };
	scheduler->own_source = journal_string(run->journal, SOURCE_CORE);
	scheduler->own_track = tracks_declare(run->tracks, scheduler->own_source, &own);
	count_own_cpu(scheduler, start_ns, 0);
}

static void control_all(struct scheduler *scheduler, uint32_t command)
{
	VEC_EACH(instance, &scheduler->instances)
		instance_control(*instance, command, clock_now_ns());
}

static void on_stop_signal(void *scheduler, int32_t fd)
{
	(void)fd;
	control_all(scheduler, LANETOP_CONTROL_SUSPEND);
	stop_signal_deliver();
	control_all(scheduler, LANETOP_CONTROL_CONTINUE);
}

int scheduler_start(struct scheduler *scheduler, struct error *error)
{
	const struct scheduler_options *options = &scheduler->run.options;
	struct target *target = scheduler->run.target;
	if (options->has_screen)
		signals_catch(SIGTSTP);
	else if ((scheduler->stop_fd = stop_signal_hold()) >= 0)
		run_watch(&scheduler->run, 0, scheduler->stop_fd, on_stop_signal, scheduler);
	bool waits = options->paused || options->delay_ns;
	int64_t start_ns = waits ? clock_now_ns() : resume_collecting(scheduler);
	journal_set_origin(scheduler->run.journal, start_ns);
	if (waits)
		journal_begin_gap(scheduler->run.journal, &scheduler->pause, 0, start_ns);
	if (options->delay_ns && !options->paused)
		scheduler->resume_ns = start_ns + options->delay_ns;
	if (options->duration_ns)
		scheduler->end_ns = start_ns + options->delay_ns + options->duration_ns;
	describe_run(scheduler, start_ns);

	int err = target->launch.pid ? launch_release(&target->launch, error) : 0;
	if (err)
		return err;
	/* With perf events, the record of the command's exec is what adds it to the target. */
	if (target->launch.pid && !scheduler->run.perf)
		target_start(target, start_ns);
	VEC_FREE(&target->root_pids);
	err = thread_start(&scheduler->thread, "lanetop-collect", collect_guarded, scheduler);
	scheduler->has_thread = !err;
	if (!err)
		return 0;
	finish(scheduler);
	return error_set(error, err, "cannot start a thread: %s; check ulimit -u", strerror(-err));
}

static void on_task(void *user, const struct target_event *event)
{
	struct scheduler *scheduler = user;
	task_updates_apply(scheduler->run.tracks, scheduler->run.stacks, event, true);
	process_watch_on_task(&scheduler->processes, event);
	pause_watch_on_task(&scheduler->gc_pauses, event);
	VEC_EACH(instance, &scheduler->instances)
		instance_on_task(*instance, event);
	if (event->type == LANETOP_TASK_END)
		task_updates_end(scheduler->run.tracks, scheduler->run.stacks, event);
}

static void on_ready(void *user, int32_t fd)
{
	struct scheduler *scheduler = user;
	if (fd == scheduler->wake_fd)
		wakeup_clear(fd);
	else
		scheduler->tick_ns = 0; /* perf records are ready, or the command has exited */
}

static int watch_descriptors(struct scheduler *scheduler)
{
	struct run *run = &scheduler->run;
	if (scheduler->finished_fd < 0)
		return scheduler->finished_fd;
	/* Linux before 5.3 has no pidfd. There, the command's exit is noticed at the next tick. */
	if (run->target->launch.pid)
		scheduler->command_fd = (int)syscall(SYS_pidfd_open, run->target->launch.pid, 0);
	if (scheduler->command_fd >= 0)
		run_watch(run, 0, scheduler->command_fd, on_ready, scheduler);
	int err = run->perf ? run_watch(run, 0, perf_fd(run->perf), on_ready, scheduler) : 0;
	return err ? err : run_watch(run, 0, scheduler->wake_fd, on_ready, scheduler);
}

int scheduler_new(const struct scheduler_options *options, struct target *target,
		  struct store *store, struct scheduler **out, struct error *error)
{
	struct scheduler *scheduler =
		NEW(struct scheduler, PTHREAD_MUTEX_INITIALIZER, .run.options = *options,
		    .run.target = target, .exit_status = -1, .command_fd = -1, .stop_fd = -1,
		    .resume_ns = FOREVER, .end_ns = FOREVER);
	if (!scheduler)
		return error_no_memory(error);
	permission_raise_limits();
	scheduler->wake_fd = wakeup_open();
	scheduler->finished_fd = wakeup_open();
	int err = run_open(&scheduler->run, store);
	if (err || (err = watch_descriptors(scheduler))) {
		scheduler_free(scheduler);
		return error_set(error, err, "cannot start collecting: %s; check ulimit -n and -u",
				 strerror(-err));
	}
	if (scheduler->run.perf && perf_tells_of_all_tasks(scheduler->run.perf))
		scheduler->refresh_ns = FOREVER;
	scheduler->gc_pauses = (struct pause_watch){ .run = &scheduler->run };
	scheduler->processes = (struct process_watch){ .run = &scheduler->run };
	target->listener = on_task;
	target->user = scheduler;
	if (!target->launch.pid)
		target_start(target, clock_now_ns());
	*out = scheduler;
	return 0;
}

void scheduler_free(struct scheduler *scheduler)
{
	if (!scheduler)
		return;
	if (scheduler->has_thread) {
		scheduler_finish(scheduler);
		pthread_join(scheduler->thread, NULL);
	}
	VEC_EACH(instance, &scheduler->instances)
		instance_close(*instance, clock_now_ns());
	VEC_EACH(instance, &scheduler->instances)
		free(*instance);
	VEC_FREE(&scheduler->instances);
	scheduler->run.target->listener = NULL;
	process_watch_free(&scheduler->processes);
	pause_watch_free(&scheduler->gc_pauses);
	run_close(&scheduler->run);
	file_close(&scheduler->wake_fd);
	file_close(&scheduler->finished_fd);
	file_close(&scheduler->command_fd);
	stop_signal_release(&scheduler->stop_fd);
	free(scheduler);
}

/* Takes the lock and returns the scheduler. If the run has finished, returns NULL instead. */
static struct scheduler *lock_if_running(struct scheduler *scheduler)
{
	if (scheduler->run.state == RUN_FINISHED)
		return NULL;
	pthread_mutex_lock(&scheduler->lock);
	if (scheduler->run.state != RUN_FINISHED)
		return scheduler;
	pthread_mutex_unlock(&scheduler->lock);
	return NULL;
}

/* Undoes lock_if_running, and wakes the collector, whose deadlines may have changed. */
static void unlock_and_wake(struct scheduler **running)
{
	if (!*running)
		return;
	pthread_mutex_unlock(&(*running)->lock);
	wakeup_signal((*running)->wake_fd);
}

/* Returns NULL if the plugin has never been turned on in this run. */
static struct instance *find_instance(const struct scheduler *scheduler,
				      const struct plugin *plugin)
{
	VEC_EACH(instance, &scheduler->instances)
		if (instance_plugin(*instance) == plugin)
			return *instance;
	return NULL;
}

static void turn_off(struct scheduler *scheduler, const struct plugin *plugin)
{
	if (scheduler->run.perf)
		perf_stop_skipping(scheduler->run.perf);
	int64_t now_ns = run_has_started(&scheduler->run) ? sync_store(scheduler) : 0;
	struct instance *instance = find_instance(scheduler, plugin);
	if (instance)
		instance_turn_off(instance, now_ns);
}

int scheduler_enable(struct scheduler *scheduler, const struct plugin *plugin,
		     const char *const *values, struct error *error)
{
	SCOPED(unlock_and_wake) struct scheduler *running = lock_if_running(scheduler);
	if (!running)
		return error_set(error, -ESRCH,
				 "the run has ended; start lanetop again to collect more");
	struct instance *instance = find_instance(running, plugin);
	if (instance && instance_can_change(instance))
		return instance_change(instance, values, error);
	turn_off(running, plugin);
	if (!instance && VEC_RESERVE(&running->instances, 1) &&
	    (instance = instance_new(&running->run, plugin)))
		running->instances.items[running->instances.count++] = instance;
	int err = instance ? instance_open(instance, values, error) : error_no_memory(error);
	if (err && err != -EUSAGE)
		journal_note(running->run.journal, NULL, error->text);
	return err;
}

void scheduler_disable(struct scheduler *scheduler, const struct plugin *plugin)
{
	SCOPED(unlock_and_wake) struct scheduler *running = lock_if_running(scheduler);
	if (running)
		turn_off(running, plugin);
}

bool scheduler_is_enabled(struct scheduler *scheduler, const struct plugin *plugin)
{
	/* Only the caller's thread turns plugins on and off, so this needs no lock. */
	const struct instance *instance = find_instance(scheduler, plugin);
	return instance && instance_is_chosen(instance);
}

void scheduler_note(struct scheduler *scheduler, const char *text)
{
	SCOPED(unlock_and_wake) struct scheduler *running = lock_if_running(scheduler);
	if (running)
		journal_note(running->run.journal, NULL, text);
}

void scheduler_toggle(struct scheduler *scheduler)
{
	SCOPED(unlock_and_wake) struct scheduler *running = lock_if_running(scheduler);
	if (running && running->run.state == RUN_COLLECTING)
		journal_begin_gap(running->run.journal, &running->pause, 0,
				  pause_collecting(running));
	else if (running)
		resume_collecting(running);
}

void scheduler_sync(struct scheduler *scheduler)
{
	SCOPED(unlock_and_wake) struct scheduler *running = lock_if_running(scheduler);
	if (running)
		sync_store(running);
}

bool scheduler_ask_snapshot(struct scheduler *scheduler)
{
	SCOPED(unlock_and_wake) struct scheduler *running = lock_if_running(scheduler);
	if (!running || running->run.state != RUN_COLLECTING)
		return false;
	control_all(running, LANETOP_CONTROL_SNAPSHOT);
	return true;
}

void scheduler_suspend(struct scheduler *scheduler, bool is_suspended)
{
	SCOPED(unlock_and_wake) struct scheduler *running = lock_if_running(scheduler);
	if (running)
		control_all(running,
			    is_suspended ? LANETOP_CONTROL_SUSPEND : LANETOP_CONTROL_CONTINUE);
}

void scheduler_signal(struct scheduler *scheduler, int signal)
{
	SCOPED(unlock_and_wake) struct scheduler *running = lock_if_running(scheduler);
	if (running)
		launch_signal(&running->run.target->launch, signal);
}

int scheduler_signal_process(struct scheduler *scheduler, const struct task_def *process,
			     int signal)
{
	SCOPED(unlock_and_wake) struct scheduler *running = lock_if_running(scheduler);
	if (!running)
		return -ESRCH;
	/* The process may have ended, and its pid may belong to another one by now. */
	catch_up(running);
	const struct process *known =
		map_pointer(&running->run.target->processes, (uint32_t)process->pid);
	if (!known || known->id != process->id)
		return -ESRCH;
	return kill(process->pid, signal) == 0 ? 0 : error_code();
}

void scheduler_finish(struct scheduler *scheduler)
{
	SCOPED(unlock_and_wake) struct scheduler *running = lock_if_running(scheduler);
	if (running)
		finish(running);
	stop_signal_release(&scheduler->stop_fd);
}

enum run_state scheduler_state(const struct scheduler *scheduler)
{
	return scheduler->run.state;
}

int64_t scheduler_start_ns(const struct scheduler *scheduler)
{
	return journal_origin_ns(scheduler->run.journal);
}

int scheduler_finished_fd(const struct scheduler *scheduler)
{
	return scheduler->finished_fd;
}

int scheduler_exit_status(const struct scheduler *scheduler)
{
	return scheduler->exit_status;
}
