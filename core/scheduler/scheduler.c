/* Creates and frees the parts of a run, and passes other threads' requests to the collector. */
#include "scheduler/scheduler.h"

#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/system.h"
#include "scheduler/collector.h"
#include "scheduler/instance.h"
#include "scheduler/task_events.h"
#include "target/discover.h"
#include "target/permission.h"

static uint32_t intern_stack(void *user, const struct stack *stack)
{
	return journal_stack(user, stack);
}

static void note_loss(void *user, const struct perf_loss *loss)
{
	const struct instance *owner = loss->owner;
	struct gap gap = { .kind = loss->samples ? GAP_LOST_SAMPLES : GAP_LOST_EVENTS,
			   .source = owner ? owner->source : 0,
			   .from_ns = loss->from_ns,
			   .to_ns = loss->to_ns,
			   .count = (int64_t)loss->count };
	journal_gap(user, &gap);
}

static void note_from_perf(void *user, const char *role, const char *text)
{
	journal_note(user, role, text);
}

static int wait_on(struct scheduler *scheduler, int fd)
{
	struct epoll_event event = { .events = EPOLLIN, .data.fd = fd };
	return epoll_ctl(scheduler->epoll_fd, EPOLL_CTL_ADD, fd, &event) == 0 ? 0 : error_code();
}

static int open_parts(struct scheduler *scheduler, struct store *store)
{
	scheduler->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	scheduler->wake_fd = wakeup_open();
	scheduler->finished_fd = wakeup_open();
	int err = scheduler->finished_fd < 0 ? scheduler->finished_fd
					     : wait_on(scheduler, scheduler->wake_fd);
	if (!err)
		err = journal_new(store, &scheduler->options.symbol_paths, &scheduler->journal);
	if (!err)
		err = stacks_open(scheduler->target->scope != SCOPE_TREE, &scheduler->stacks);
	if (!err && (!(scheduler->tracks = tracks_new(scheduler->journal)) ||
		     !(scheduler->names = names_open(&scheduler->options.symbol_paths)) ||
		     !(scheduler->trace_service = trace_service_new())))
		err = -ENOMEM;
	if (err)
		return err;

	journal_set_tap(scheduler->journal, scheduler->options.tap, scheduler->options.tap_user);
	/* Linux before 5.3 has no pidfd. There, the command's exit is noticed at the next tick. */
	if (scheduler->target->launch.pid)
		scheduler->command_fd =
			(int)syscall(SYS_pidfd_open, scheduler->target->launch.pid, 0);
	if (scheduler->command_fd >= 0)
		wait_on(scheduler, scheduler->command_fd);
	struct perf_options options = { .target = scheduler->target,
					.stacks = scheduler->stacks,
					.trace_service = scheduler->trace_service,
					.sampled_cpus = scheduler->options.sampled_cpus,
					.starts_at_exec = !scheduler->options.paused &&
							  !scheduler->options.delay_ns,
					.intern_stack = intern_stack,
					.lost = note_loss,
					.note = note_from_perf,
					.user = scheduler->journal };
	if (perf_new(&options, &scheduler->perf, &scheduler->perf_refusal) != 0)
		stacks_poll_mappings(scheduler->stacks);
	return scheduler->perf ? wait_on(scheduler, perf_fd(scheduler->perf)) : 0;
}

int scheduler_new(const struct scheduler_options *options, struct target *target,
		  struct store *store, struct scheduler **out, struct error *error)
{
	struct scheduler *scheduler = malloc(sizeof(*scheduler));
	if (!scheduler)
		return error_no_memory(error);
	*scheduler = (struct scheduler){ .lock = PTHREAD_MUTEX_INITIALIZER,
					 .options = *options,
					 .target = target,
					 .exit_status = -1,
					 .command_fd = -1,
					 .resume_ns = FOREVER,
					 .end_ns = FOREVER };
	permission_raise_limits();
	int err = open_parts(scheduler, store);
	if (err) {
		scheduler_free(scheduler);
		return error_set(error, err, "cannot start collecting: %s; check ulimit -n and -u",
				 strerror(-err));
	}
	target->listener = task_events_dispatch;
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
	scheduler->target->listener = NULL;
	perf_free(scheduler->perf);
	trace_service_free(scheduler->trace_service);
	buffer_free(&scheduler->dump);
	tracks_free(scheduler->tracks);
	journal_free(scheduler->journal);
	names_close(scheduler->names);
	stacks_close(scheduler->stacks);
	map_free(&scheduler->watches);
	file_close(&scheduler->epoll_fd);
	file_close(&scheduler->wake_fd);
	file_close(&scheduler->finished_fd);
	file_close(&scheduler->command_fd);
	free(scheduler);
}

/* Takes the lock. If the run has finished, it returns false and does not hold the lock. */
static bool lock_if_running(struct scheduler *scheduler)
{
	if (scheduler->state == RUN_FINISHED)
		return false;
	pthread_mutex_lock(&scheduler->lock);
	if (scheduler->state != RUN_FINISHED)
		return true;
	pthread_mutex_unlock(&scheduler->lock);
	return false;
}

/* Releases the lock, and wakes the collector, whose deadlines may have changed. */
static void unlock_and_wake(struct scheduler *scheduler)
{
	pthread_mutex_unlock(&scheduler->lock);
	wakeup_signal(scheduler->wake_fd);
}

static void turn_off(struct scheduler *scheduler, const struct plugin *plugin)
{
	int64_t now_ns = scheduler->started ? collector_sync(scheduler) : 0;
	struct instance *instance = instance_find(scheduler, plugin);
	if (!instance || !instance->open)
		return;
	instance->chosen = false;
	instance_close(instance, now_ns);
	journal_begin_gap(scheduler->journal, &instance->gap, instance->source, now_ns);
}

int scheduler_enable(struct scheduler *scheduler, const struct plugin *plugin,
		     const char *const *values, struct error *error)
{
	if (!lock_if_running(scheduler))
		return error_set(error, -ESRCH,
				 "the run has ended; start lanetop again to collect more");
	turn_off(scheduler, plugin);
	int err = instance_open(scheduler, plugin, values, error);
	if (err && err != -EUSAGE)
		journal_note(scheduler->journal, NULL, error->text);
	unlock_and_wake(scheduler);
	return err;
}

void scheduler_disable(struct scheduler *scheduler, const struct plugin *plugin)
{
	if (!lock_if_running(scheduler))
		return;
	turn_off(scheduler, plugin);
	unlock_and_wake(scheduler);
}

bool scheduler_is_enabled(struct scheduler *scheduler, const struct plugin *plugin)
{
	/* Only the caller's thread turns plugins on and off, so this needs no lock. */
	const struct instance *instance = instance_find(scheduler, plugin);
	return instance && instance->chosen;
}

void scheduler_note(struct scheduler *scheduler, const char *text)
{
	if (!lock_if_running(scheduler))
		return;
	journal_note(scheduler->journal, NULL, text);
	unlock_and_wake(scheduler);
}

int scheduler_start(struct scheduler *scheduler, struct error *error)
{
	return collector_start(scheduler, error);
}

void scheduler_toggle(struct scheduler *scheduler)
{
	if (!lock_if_running(scheduler))
		return;
	collector_toggle(scheduler);
	unlock_and_wake(scheduler);
}

void scheduler_sync(struct scheduler *scheduler)
{
	if (!lock_if_running(scheduler))
		return;
	collector_sync(scheduler);
	unlock_and_wake(scheduler);
}

bool scheduler_ask_snapshot(struct scheduler *scheduler)
{
	if (scheduler->state != RUN_COLLECTING || !lock_if_running(scheduler))
		return false;
	VEC_EACH(instance, &scheduler->instances)
		instance_control(*instance, LANETOP_CONTROL_SNAPSHOT, clock_now_ns());
	unlock_and_wake(scheduler);
	return true;
}

void scheduler_signal(struct scheduler *scheduler, int signal)
{
	if (!lock_if_running(scheduler))
		return;
	launch_signal(&scheduler->target->launch, signal);
	unlock_and_wake(scheduler);
}

void scheduler_finish(struct scheduler *scheduler)
{
	if (!lock_if_running(scheduler))
		return;
	collector_finish(scheduler);
	unlock_and_wake(scheduler);
}

enum run_state scheduler_state(const struct scheduler *scheduler)
{
	return scheduler->state;
}

int64_t scheduler_start_ns(const struct scheduler *scheduler)
{
	return journal_origin_ns(scheduler->journal);
}

int scheduler_finished_fd(const struct scheduler *scheduler)
{
	return scheduler->finished_fd;
}

int scheduler_exit_status(const struct scheduler *scheduler)
{
	return scheduler->exit_status;
}
