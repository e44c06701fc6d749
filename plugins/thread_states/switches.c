/*
 * Translates perf records into events of the state machine.
 *
 * At the start, and after a loss, a thread's state is unknown. The thread's next record shows what
 * the state was. If no record comes, the state that /proc showed meanwhile has held all along.
 *
 * A switch record does not say whether a sleep is uninterruptible. So without tracepoints, /proc is
 * sampled, and each result holds for all of the thread's sleeps until the next result. That is an
 * estimate, but it has no bias.
 */
#include "switches.h"

#include "common/tracepoint.h"
#include "other_tasks.h"
#include "skipping.h"

/* A thread that has gained no CPU time for this long, though /proc shows "R", waits for a CPU. */
#define STARVED_NS (20 * MS)
#define MOST_POLLS 8 /* in one round, however many threads there are */
/* Records lag by less than this. A thread that has not changed for so long is not polled. */
#define SETTLED_NS (300 * MS)

struct polled_sleep {
	int64_t time_ns;
	uint32_t task, state;
};

struct switches {
	struct threads *threads;
	struct other_tasks *others;
	int64_t lost_until_ns;
	int64_t left_cpu_ns[CPU_SETSIZE]; /* when a thread of the target last left each CPU */
	/* The records lag behind /proc, so each result waits here until they reach its time. */
	VEC(struct polled_sleep) waiting;
	uint32_t last_task; /* the thread at which the last round of polls ended */
	bool polls_often;   /* /proc is being polled at the full rate */
	struct lanetop_perf_field prev_pid, prev_prio, prev_state, woken_pid, woken_prio, irq_flags;
};

static bool needs_poll(const struct thread *thread, int64_t now_ns)
{
	if (is_asleep(thread->slice->state))
		return thread->polled_ns - thread->slice->start_ns < SETTLED_NS;
	return thread->slice->state != UNKNOWN && now_ns - thread->slept_ns < SETTLED_NS;
}

/* Returns whether the thread is in another kind of sleep than at the poll before. */
static bool poll_for_change(struct threads *threads, struct thread *thread, int64_t time_ns)
{
	thread->polled_ns = time_ns;
	if (!threads_poll(threads, thread, LANETOP_STATUS_STATE) ||
	    thread->polled.state != (thread->blocks ? SLEEPING : BLOCKED))
		return false;
	thread->blocks = !thread->blocks;
	return true;
}

void switches_poll(struct switches *switches, int64_t now_ns)
{
	struct threads *threads = switches->threads;
	const struct map *all = &threads->by_task;
	const struct map_slot *slot = map_find(all, switches->last_task);
	size_t polls = 0;
	for (size_t i = 0; i < all->count && polls < MOST_POLLS; i++) {
		slot = map_next(all, slot);
		slot = slot ? slot : map_next(all, NULL);
		struct thread *thread = slot->pointer;
		switches->last_task = thread->task;
		if (!needs_poll(thread, now_ns) || !VEC_RESERVE(&switches->waiting, 1))
			continue;
		polls++;
		if (poll_for_change(threads, thread, now_ns))
			switches->waiting.items[switches->waiting.count++] =
				(struct polled_sleep){ now_ns, thread->task, thread->polled.state };
	}
	/* Waking the collector costs more than a poll, so it wakes rarely while nothing changes. */
	switches->polls_often = polls > 0;
	threads->host->set_period(threads->host, polls ? threads->poll_period_ns : SECOND);
}

static void check_sleep_kind(struct switches *switches, struct thread *thread, int64_t time_ns)
{
	struct threads *threads = switches->threads;
	if (!needs_poll(thread, time_ns))
		return;
	if (!switches->polls_often)
		threads->host->set_period(threads->host, threads->poll_period_ns);
	switches->polls_often = true;
	/* The first sleep after a long run has not been polled, and is about to be emitted. */
	if (is_asleep(thread->slice->state) && !thread->slice->is_emitted &&
	    time_ns - thread->polled_ns > SETTLED_NS && poll_for_change(threads, thread, time_ns))
		SUBMIT(threads, SLEEP_KIND, thread->task, time_ns, .state = thread->polled.state);
}

static void submit_sleep_kinds(struct switches *switches, int64_t time_ns)
{
	while (switches->waiting.count && switches->waiting.items[0].time_ns <= time_ns) {
		const struct polled_sleep *first = switches->waiting.items;
		SUBMIT(switches->threads, SLEEP_KIND, first->task, first->time_ns,
		       .state = first->state);
		VEC_REMOVE(&switches->waiting, 0, 1);
	}
}

static uint32_t polled_state(const struct thread *thread)
{
	return thread->polled_ns ? thread->polled.state : UNKNOWN;
}

static void poll_all_parts(struct threads *threads, struct thread *thread)
{
	bool exists = threads_poll(threads, thread, LANETOP_STATUS_STATE | LANETOP_STATUS_TIMES);
	thread->polled_ns = exists ? clock_now_ns() : 0;
}

/*
 * Finds the state of a thread that has had no record. /proc has one letter for running and for
 * runnable, so the two are told apart by whether the thread gains CPU time between two polls.
 */
static void find_state(struct threads *threads, struct thread *thread, int64_t time_ns,
		       bool is_last)
{
	if (!thread->polled_ns)
		poll_all_parts(threads, thread);
	if (!thread->polled_ns || (time_ns < thread->polled_ns && !is_last))
		return;
	struct lanetop_task_status before = thread->polled;
	uint32_t state = before.state;
	if (!is_asleep(state)) {
		int64_t before_ns = thread->polled_ns;
		poll_all_parts(threads, thread);
		int64_t interval_ns = thread->polled_ns - before_ns;
		bool has_run = thread->polled_ns &&
			       thread->polled.running_ns - before.running_ns > interval_ns / 2;
		state = has_run                               ? RUNNING
			: is_last && interval_ns > STARVED_NS ? RUNNABLE
							      : UNKNOWN;
		thread->polled.state = RUNNABLE;
	}
	SUBMIT(threads, SEEN, thread->task, time_ns, .state = state, .cpu = before.cpu);
}

void switches_catch_up(struct switches *switches, int64_t time_ns, bool is_last)
{
	struct threads *threads = switches->threads;
	if (time_ns <= switches->lost_until_ns || threads->is_skipping)
		return;
	MAP_EACH_POINTER(struct thread, thread, &threads->by_task) {
		if (thread->slice->state == UNKNOWN)
			find_state(threads, thread, time_ns, is_last);
		if (!threads->has_tracepoints)
			check_sleep_kind(switches, thread, time_ns);
		(is_last ? switch_time_emit : switch_time_update)(&thread->switch_time,
								  threads->host, time_ns);
		if (!is_last)
			switch_time_read(&thread->switch_time, threads->host, threads->tasks);
	}
	SUBMIT(threads, FLUSH, 0, time_ns);
	if (threads->has_tracepoints && !is_last)
		other_tasks_adjust(switches->others, time_ns);
}

static void time_switch(struct switches *switches, struct thread *thread,
			const struct lanetop_perf_record *record)
{
	int64_t *left_ns = &switches->left_cpu_ns[record->cpu % COUNT_OF(switches->left_cpu_ns)];
	if (record->type == LANETOP_PERF_SWITCH_IN) {
		switch_time_on_switch_in(&thread->switch_time, record->time_ns,
					 record->time_ns - *left_ns);
	} else {
		switch_time_on_switch_out(&thread->switch_time, record->time_ns);
		*left_ns = record->time_ns;
	}
}

static void on_thread_record(struct switches *switches, struct thread *thread,
			     const struct lanetop_perf_record *record)
{
	struct threads *threads = switches->threads;
	int32_t cpu = (int32_t)record->cpu;
	if (record->type != LANETOP_PERF_SAMPLE && record->time_ns >= switches->lost_until_ns)
		time_switch(switches, thread, record);
	if (record->type == LANETOP_PERF_SAMPLE) {
		int32_t kernel_tid = (int32_t)tracepoint_read_field(record, &switches->prev_pid);
		int64_t priority = tracepoint_read_field(record, &switches->prev_prio);
		uint64_t state = (uint64_t)tracepoint_read_field(record, &switches->prev_state);
		if (thread->kernel_tid != kernel_tid)
			threads->tasks->pair(threads->host, thread->task, kernel_tid);
		thread->kernel_tid = kernel_tid;
		SUBMIT(threads, LEAVING, thread->task, record->time_ns,
		       .state = lanetop_state_after_switch(state), .priority = (int32_t)priority,
		       .flags = LANETOP_THREAD_HAS_PRIORITY);
	} else if (record->type == LANETOP_PERF_SWITCH_IN) {
		/* With tracepoints, the end of a sleep would have been seen as a wake-up. */
		uint32_t before = polled_state(thread)       ? polled_state(thread)
				  : threads->has_tracepoints ? RUNNABLE
							     : SLEEPING;
		if (thread->slice->state == RUNNABLE)
			other_tasks_note_wait(switches->others, thread->slice->start_ns,
					      record->time_ns);
		SUBMIT(threads, SWITCH_IN, thread->task, record->time_ns, .state = before,
		       .cpu = cpu);
	} else if (record->type == LANETOP_PERF_PREEMPTED) {
		SUBMIT(threads, SWITCH_OUT, thread->task, record->time_ns, .state = RUNNABLE,
		       .cpu = cpu);
	} else if (record->type == LANETOP_PERF_SWITCH_OUT) {
		thread->slept_ns = record->time_ns;
		SUBMIT(threads, SWITCH_OUT, thread->task, record->time_ns, .cpu = cpu);
	}
}

static void on_skip_record(struct switches *switches, const struct lanetop_perf_record *record)
{
	struct threads *threads = switches->threads;
	if (record->type == LANETOP_PERF_SKIP_AHEAD) {
		skipping_ahead(threads);
	} else if (record->type == LANETOP_PERF_SKIP_BEGIN) {
		switches->waiting.count = 0;
		skipping_begin(threads, MAX(record->time_ns, switches->lost_until_ns));
	} else if (record->type == LANETOP_PERF_SKIP_END) {
		skipping_end(threads, record->time_ns);
		other_tasks_forget(switches->others);
		threads->host->set_period(threads->host,
					  threads->has_tracepoints ? 0 : threads->poll_period_ns);
	}
}

static void on_switch_record(void *user, const struct lanetop_perf_record *record)
{
	struct switches *switches = user;
	struct thread *thread = map_pointer(&switches->threads->by_task, record->task);
	submit_sleep_kinds(switches, record->time_ns);
	if (record->type >= LANETOP_PERF_SKIP_AHEAD) {
		on_skip_record(switches, record);
	} else if (switches->threads->is_skipping) {
		return;
	} else if (thread) {
		on_thread_record(switches, thread, record);
	} else if (record->type == LANETOP_PERF_BLIND) {
		switches->lost_until_ns = MAX(switches->lost_until_ns, record->until_ns);
		threads_forget_states(switches->threads, record->time_ns, record->until_ns);
		other_tasks_forget(switches->others);
	} else if (record->type == LANETOP_PERF_CAUGHT_UP) {
		switches_catch_up(switches, record->time_ns, false);
	}
}

static void on_waking_record(void *user, const struct lanetop_perf_record *record)
{
	struct switches *switches = user;
	struct threads *threads = switches->threads;
	int32_t kernel_tid = (int32_t)tracepoint_read_field(record, &switches->woken_pid);
	const struct thread *thread =
		map_pointer(&threads->by_task, threads->tasks->find(threads->host, kernel_tid));
	if (record->type != LANETOP_PERF_SAMPLE || !thread || threads->is_skipping)
		return;
	uint64_t flags = (uint64_t)tracepoint_read_field(record, &switches->irq_flags);
	SUBMIT(threads, WAKE_UP, thread->task, record->time_ns,
	       .state = polled_state(thread) == BLOCKED ? BLOCKED : SLEEPING,
	       .by_tid = lanetop_waker(flags, record->tid),
	       .priority = (int32_t)tracepoint_read_field(record, &switches->woken_prio),
	       .flags = LANETOP_THREAD_HAS_PRIORITY);
}

static bool open_events(struct switches *switches, const char **refusal)
{
	const struct lanetop_host *host = switches->threads->host;
	const struct wanted_field switch_fields[] = { { "prev_pid", &switches->prev_pid },
						      { "prev_prio", &switches->prev_prio },
						      { "prev_state", &switches->prev_state },
						      { 0 } };
	const struct wanted_field waking_fields[] = { { "pid", &switches->woken_pid },
						      { "prio", &switches->woken_prio },
						      { "common_flags", &switches->irq_flags },
						      { 0 } };
	struct lanetop_perf_request request = {
		.flags = LANETOP_PERF_WANT_SWITCHES | LANETOP_PERF_WANT_RAW | PERF_MAY_SAVE,
		.event = switches->threads->has_tracepoints ? "sched:sched_switch" : NULL,
		.period = 1,
		.callback = on_switch_record,
		.user = switches
	};
	int64_t switch_event =
		tracepoint_open(host, request, request.event ? switch_fields : NULL, refusal);
	if (switch_event < 0 || !switches->threads->has_tracepoints)
		return switch_event >= 0;

	/* An event on the target's threads alone would miss every waker outside the target. */
	request.flags = LANETOP_PERF_WANT_RAW | LANETOP_PERF_WANT_ALL_TASKS | PERF_MAY_SAVE;
	request.event = "sched:sched_waking";
	request.callback = on_waking_record;
	if (tracepoint_open(host, request, waking_fields, refusal) >= 0)
		return true;
	const struct lanetop_perf *perf = host->extension(host, LANETOP_EXTENSION_PERF);
	perf->close(host, (uint32_t)switch_event);
	return false;
}

struct switches *switches_open(struct threads *threads, bool with_tracepoints, const char **refusal)
{
	struct switches *switches = NEW(struct switches, .threads = threads);
	threads->has_tracepoints = with_tracepoints;
	*refusal = "out of memory";
	if (switches && (switches->others = other_tasks_new(threads->host)) &&
	    open_events(switches, refusal))
		return switches;
	switches_close(switches);
	return NULL;
}

void switches_close(struct switches *switches)
{
	if (!switches)
		return;
	other_tasks_free(switches->others);
	VEC_FREE(&switches->waiting);
	free(switches);
}

void switches_resume(struct switches *switches, int64_t time_ns)
{
	switches->lost_until_ns = MAX(switches->lost_until_ns, time_ns);
	threads_forget_states(switches->threads, time_ns, time_ns);
	other_tasks_forget(switches->others);
	MAP_EACH_POINTER(struct thread, thread, &switches->threads->by_task) {
		poll_all_parts(switches->threads, thread);
		skipping_note_lead(switches->threads, thread);
	}
}
