/* Starts the collector thread, runs its event loop, and pauses, resumes and ends a run. */
#include "scheduler/collector.h"

#include <sys/epoll.h>

#include "base/process/crash.h"
#include "base/system.h"
#include "ingest/run_facts.h"
#include "perf/counting/counting.h"
#include "scheduler/instance.h"
#include "target/app.h"
#include "target/discover.h"
#include "target/status.h"
#include "target/terminate.h"

#define TICK_NS (100 * MS)
#define OWN_CPU_PERIOD_NS (250 * MS)
/*
 * Without perf events, /proc is searched for threads that have started or ended. The time between
 * two searches is at least the shortest period, and at least DUTY times what a search cost.
 */
#define SHORTEST_REFRESH_NS (20 * MS)
#define SHORTEST_WIDE_REFRESH_NS (200 * MS)
#define REFRESH_DUTY 100
#define WIDE_REFRESH_DUTY 500

static void count_own_cpu(struct scheduler *scheduler, int64_t time_ns, int64_t used_ns)
{
	struct lanetop_record record = { .type = LANETOP_RECORD_COUNTER,
					 .track = scheduler->own_track,
					 .time_ns = time_ns,
					 .value = (double)used_ns };
	tracks_emit(scheduler->tracks, scheduler->own_source, &record);
	scheduler->own_read_ns = time_ns;
}

static bool polls_tasks(const struct scheduler *scheduler)
{
	return !scheduler->perf || !perf_tells_of_all_tasks(scheduler->perf);
}

static void refresh_tasks(struct scheduler *scheduler, int64_t now_ns)
{
	/* /proc shows the present, so first deliver all the perf records up to the present. */
	if (scheduler->perf)
		now_ns = perf_deliver(scheduler->perf, true);
	int64_t before_ns = clock_thread_cpu_ns();
	target_refresh(scheduler->target, now_ns);
	if (scheduler->perf)
		perf_follow_busy(scheduler->perf, now_ns);
	int64_t cost_ns = clock_thread_cpu_ns() - before_ns;
	int64_t period_ns = scheduler->target->scope
				    ? MAX(cost_ns * WIDE_REFRESH_DUTY, SHORTEST_WIDE_REFRESH_NS)
				    : MAX(cost_ns * REFRESH_DUTY, SHORTEST_REFRESH_NS);
	scheduler->refresh_ns = now_ns + MIN(period_ns, SECOND);
}

/* Handles everything that has happened so far, and returns the time that this reaches. */
static int64_t catch_up(struct scheduler *scheduler)
{
	if (scheduler->perf)
		return perf_deliver(scheduler->perf, true);
	int64_t now_ns = clock_now_ns();
	refresh_tasks(scheduler, now_ns);
	return now_ns;
}

static void flush_all(struct scheduler *scheduler, int64_t end_ns)
{
	/*
	 * Reading symbols is part of lanetop's own cost, so wait for the names before measuring it.
	 */
	journal_flush(scheduler->journal, 0, true);
	count_own_cpu(scheduler, end_ns, clock_own_cpu_ns());
	journal_flush(scheduler->journal, end_ns, true);
}

int64_t collector_sync(struct scheduler *scheduler)
{
	int64_t end_ns = catch_up(scheduler);
	VEC_EACH(instance, &scheduler->instances)
		if (scheduler->state == RUN_COLLECTING && (*instance)->period_ns &&
		    !(*instance)->failures)
			instance_collect(*instance, clock_now_ns());
	flush_all(scheduler, end_ns);
	return end_ns;
}

static int64_t resume_collecting(struct scheduler *scheduler)
{
	if (scheduler->started)
		catch_up(scheduler);
	int64_t now_ns = scheduler->perf ? perf_resume(scheduler->perf) : clock_now_ns();
	if (!scheduler->started)
		journal_set_origin(scheduler->journal, now_ns);
	scheduler->state = RUN_COLLECTING;
	scheduler->resume_ns = FOREVER;
	journal_end_gap(scheduler->journal, &scheduler->pause, now_ns);
	VEC_EACH(instance, &scheduler->instances)
		instance_resume(*instance, now_ns);
	return now_ns;
}

static int64_t pause_collecting(struct scheduler *scheduler)
{
	int64_t now_ns = scheduler->perf ? perf_pause(scheduler->perf) : clock_now_ns();
	catch_up(scheduler);
	VEC_EACH(instance, &scheduler->instances)
		instance_pause(*instance, now_ns);
	scheduler->state = RUN_PAUSED;
	return now_ns;
}

void collector_toggle(struct scheduler *scheduler)
{
	if (scheduler->state == RUN_COLLECTING)
		journal_begin_gap(scheduler->journal, &scheduler->pause, 0,
				  pause_collecting(scheduler));
	else
		resume_collecting(scheduler);
}

void collector_finish(struct scheduler *scheduler)
{
	if (scheduler->state == RUN_FINISHED)
		return;
	struct target *target = scheduler->target;
	bool exited = launch_poll(&target->launch);
	int64_t end_ns = scheduler->state == RUN_COLLECTING ? pause_collecting(scheduler)
							    : catch_up(scheduler);
	if (exited && target_is_alive(target))
		journal_note(scheduler->journal, NULL,
			     "The command left processes running, which were followed only until "
			     "the command ended; attach to them with -p.");
	if (exited)
		journal_fact(scheduler->journal, FACT_EXIT_STATUS, "%d", target->launch.status);
	flush_all(scheduler, end_ns);
	if (!exited)
		target_terminate(target);

	scheduler->exit_status = exited ? target->launch.status : -1;
	VEC_EACH(instance, &scheduler->instances)
		(*instance)->due_ns = FOREVER;
	scheduler->state = RUN_FINISHED;
	wakeup_signal(scheduler->finished_fd);
	wakeup_signal(scheduler->wake_fd);
}

/* Undelivered records may tell of a new thread, so they are read before the run is ended. */
static bool target_has_ended(struct scheduler *scheduler)
{
	struct target *target = scheduler->target;
	if (target->launch.pid)
		return launch_poll(&target->launch);
	if (target->scope || target_is_alive(target))
		return false;
	catch_up(scheduler);
	return !target_is_alive(target);
}

static void follow_app(struct scheduler *scheduler)
{
	struct target *target = scheduler->target;
	if (!target->app.package || !target->inherit || !app_find(target))
		return;
	if (scheduler->perf)
		perf_attach_new(scheduler->perf);
	target_start(target, clock_now_ns());
}

static void tick(struct scheduler *scheduler, int64_t now_ns)
{
	struct names *names = namer_idle_names(journal_namer(scheduler->journal));
	if (names && stacks_retire_unused(scheduler->stacks, now_ns)) {
		names_drop_retired(names);
		names_drop_retired(scheduler->names);
	}
	int64_t end_ns = scheduler->perf ? perf_deliver(scheduler->perf, false) : now_ns;
	follow_app(scheduler);
	if (now_ns - scheduler->own_read_ns >= OWN_CPU_PERIOD_NS)
		count_own_cpu(scheduler, now_ns, clock_own_cpu_ns());
	journal_flush(scheduler->journal, end_ns, false);
	/* With perf events the drain thread wakes us, so this deadline is only a fallback. */
	scheduler->tick_ns = now_ns + (scheduler->perf ? 2 * TICK_NS : TICK_NS);
	if (target_has_ended(scheduler))
		collector_finish(scheduler);
}

static void handle_ready(struct scheduler *scheduler, int fd)
{
	const struct watch *watch = map_pointer(&scheduler->watches, (uint32_t)fd);
	if (watch)
		watch->ready(watch->user, fd);
	else if (fd == scheduler->wake_fd)
		wakeup_clear(fd);
	else
		scheduler->tick_ns = 0; /* perf records are ready, or the command has exited */
}

/* Does everything that is due, and returns the next deadline. */
static int64_t handle_deadlines(struct scheduler *scheduler)
{
	int64_t now_ns = clock_now_ns();
	if (now_ns >= scheduler->resume_ns)
		resume_collecting(scheduler);
	if (polls_tasks(scheduler) && now_ns >= scheduler->refresh_ns)
		refresh_tasks(scheduler, now_ns);
	int64_t next_ns =
		MIN(scheduler->resume_ns, polls_tasks(scheduler) ? scheduler->refresh_ns : FOREVER);
	int64_t follow_ns =
		scheduler->perf ? counting_follow(perf_counting(scheduler->perf), now_ns) : FOREVER;
	next_ns = MIN(next_ns, follow_ns);
	VEC_EACH(instance, &scheduler->instances) {
		if (scheduler->state != RUN_COLLECTING)
			break;
		if (now_ns >= (*instance)->due_ns)
			instance_collect(*instance, clock_now_ns());
		next_ns = MIN(next_ns, (*instance)->due_ns);
	}
	if (now_ns >= scheduler->end_ns)
		collector_finish(scheduler);
	else if (now_ns >= scheduler->tick_ns)
		tick(scheduler, now_ns);
	return MIN(next_ns, MIN(scheduler->tick_ns, scheduler->end_ns));
}

/*
 * This runs after the end of the run has been announced, because the kernel takes a while to close
 * the last user of a tracepoint, and nobody needs to wait for that.
 */
static void close_sources(struct scheduler *scheduler)
{
	VEC_EACH(instance, &scheduler->instances)
		instance_close(*instance, clock_now_ns());
	perf_free(scheduler->perf);
	scheduler->perf = NULL;
}

static void *run(void *argument)
{
	struct scheduler *scheduler = argument;
	pthread_mutex_lock(&scheduler->lock);
	while (scheduler->state != RUN_FINISHED) {
		int64_t deadline_ns = handle_deadlines(scheduler);
		pthread_mutex_unlock(&scheduler->lock);
		struct epoll_event events[16];
		int count = epoll_wait(scheduler->epoll_fd, events, COUNT_OF(events),
				       clock_timeout_ms(deadline_ns));
		pthread_mutex_lock(&scheduler->lock);
		for (int i = 0; i < count && scheduler->state != RUN_FINISHED; i++)
			handle_ready(scheduler, events[i].data.fd);
	}
	close_sources(scheduler);
	pthread_mutex_unlock(&scheduler->lock);
	return NULL;
}

static void *run_guarded(void *argument)
{
	return crash_run_thread(run, argument);
}

static void describe_run(struct scheduler *scheduler, int64_t start_ns)
{
	struct journal *journal = scheduler->journal;
	run_facts_add(journal, scheduler->target);
	if (polls_tasks(scheduler))
		journal_note(
			journal, NULL,
			"Threads are found by polling /proc, so short-lived ones can be missing.");

	struct lanetop_track own = { .kind = LANETOP_TRACK_TOTAL,
				     .name = "lanetop's own CPU",
				     .role = ROLE_OWN_CPU,
				     .unit = "ns" };
	scheduler->own_source = journal_string(journal, SOURCE_CORE);
	scheduler->own_track = tracks_declare(scheduler->tracks, scheduler->own_source, &own);
	count_own_cpu(scheduler, start_ns, 0);
}

static int release_command(struct scheduler *scheduler, struct error *error)
{
	struct target *target = scheduler->target;
	int err = launch_release(&target->launch, error);
	if (err)
		return err;
	/* With perf events, the record of the command's exec is what adds it to the target. */
	if (scheduler->perf)
		VEC_FREE(&target->root_pids);
	else
		target_start(target, journal_origin_ns(scheduler->journal));
	return 0;
}

int collector_start(struct scheduler *scheduler, struct error *error)
{
	const struct scheduler_options *options = &scheduler->options;
	bool waits = options->paused || options->delay_ns;
	int64_t start_ns = waits ? clock_now_ns() : resume_collecting(scheduler);
	journal_set_origin(scheduler->journal, start_ns);
	scheduler->started = true;
	if (waits)
		journal_begin_gap(scheduler->journal, &scheduler->pause, 0, start_ns);
	if (options->delay_ns && !options->paused)
		scheduler->resume_ns = start_ns + options->delay_ns;
	if (options->duration_ns)
		scheduler->end_ns = start_ns + options->delay_ns + options->duration_ns;
	describe_run(scheduler, start_ns);

	int err = scheduler->target->launch.pid ? release_command(scheduler, error) : 0;
	if (err)
		return err;
	err = thread_start(&scheduler->thread, "lanetop-collect", run_guarded, scheduler);
	scheduler->has_thread = !err;
	if (!err)
		return 0;
	collector_finish(scheduler);
	return error_set(error, err, "cannot start a thread: %s; check ulimit -u", strerror(-err));
}
