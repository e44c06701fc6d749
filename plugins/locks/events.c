/*
 * Waits from the kernel's records. A wait lasts from a switch that is no preemption to the thread's
 * next turn on a CPU. Just before that switch come a small sample with the system call and, within
 * a budget, one with the stack. The wake-up of a lock's waiter is that lock's release.
 */
#include <errno.h>

#include "common/fields.h"
#include "locks.h"

/* NULL if the record is to be passed over. */
static struct thread *thread_of(struct locks *locks, const struct lanetop_perf_record *record)
{
	if (record->time_ns < locks->blind_until_ns)
		return NULL;
	observations_apply(locks, record->time_ns);
	return locks->tasks->data(locks->host, record->task);
}

static void on_time(void *user, const struct lanetop_perf_record *record)
{
	struct locks *locks = user;
	if (record->type == LANETOP_PERF_BLIND || record->type == LANETOP_PERF_CAUGHT_UP)
		observations_apply(locks, record->time_ns);
	if (record->type == LANETOP_PERF_BLIND) {
		waits_forget(locks, record->time_ns, record->until_ns);
		wait_poller_run(locks->poller, locks->collecting);
	} else if (record->type == LANETOP_PERF_CAUGHT_UP) {
		waits_flush(locks);
	}
}

static struct lanetop_call call_of(const struct lanetop_perf_record *record)
{
	struct lanetop_call call =
		record->call ? *record->call
			     : (struct lanetop_call){ .number = LANETOP_CALL_UNKNOWN };
	call_make_native(&call);
	return call;
}

static void take_call(struct thread *thread, const struct lanetop_perf_record *record)
{
	if (!thread->call_ns)
		thread->call_ns = record->time_ns;
	thread->call = call_of(record);
}

static void begin_wait(struct locks *locks, struct thread *thread,
		       const struct lanetop_perf_record *record)
{
	if (!thread->call_ns)
		take_call(thread, record);
	futex_calls_settle(locks, thread);
	struct wait wait = { futex_calls_start_ns(thread), thread->call,
			     call_site_recall(locks, thread, &thread->call),
			     .flags = LANETOP_BORROWED };
	if (wait.call.number == LANETOP_CALL_UNKNOWN)
		wait.call.number = wait.site.number;
	if (thread->site.stack) {
		wait.site = thread->site;
		wait.flags = 0;
		call_site_keep(locks, thread, &wait);
	}
	wait_identify(locks, thread, &wait);
	waits_begin(locks, thread, &wait);
}

static void on_switch(void *user, const struct lanetop_perf_record *record)
{
	struct locks *locks = user;
	on_time(locks, record);
	struct thread *thread = record->task ? thread_of(locks, record) : NULL;
	if (!thread)
		return;
	if (record->type == LANETOP_PERF_SAMPLE) {
		take_call(thread, record);
		if (locks->method == BY_TRACEPOINTS)
			locks->tasks->pair(locks->host, record->task,
					   (int32_t)read_field(record, &locks->prev_pid));
		return;
	}
	if (record->type == LANETOP_PERF_SWITCH_OUT)
		begin_wait(locks, thread, record);
	else
		futex_calls_wake(locks, thread, record->time_ns);
	thread->call_ns = thread->entered_ns = 0;
	thread->site.stack = 0;
}

static void on_wait_stack(void *user, const struct lanetop_perf_record *record)
{
	struct locks *locks = user;
	/* Before any sighting is unwound, which would make this stack stale. */
	struct thread *thread = locks->tasks->data(locks->host, record->task);
	if (!thread || !record->call || record->time_ns < locks->blind_until_ns)
		return;
	take_call(thread, record);
	thread->site = call_site_of_stack(locks, &thread->call, record->stack);
}

static struct object *lock_of_woken(struct locks *locks, const struct lanetop_perf_record *record)
{
	uint32_t task =
		locks->tasks->find(locks->host, (int32_t)read_field(record, &locks->woken_pid));
	const struct thread *woken = locks->tasks->data(locks->host, task);
	return woken && !(read_field(record, &locks->irq_flags) & KERNEL_IN_INTERRUPT) ? woken->lock
										       : NULL;
}

static void on_waking(void *user, const struct lanetop_perf_record *record)
{
	const struct thread *waker = record->task ? thread_of(user, record) : NULL;
	struct object *lock = waker ? lock_of_woken(user, record) : NULL;
	if (lock)
		contention_release(user, lock, waker, record->time_ns);
}

static void on_waking_stack(void *user, const struct lanetop_perf_record *record)
{
	const struct thread *waker = record->call ? thread_of(user, record) : NULL;
	struct object *lock = waker ? lock_of_woken(user, record) : NULL;
	struct lanetop_call call = call_of(record);
	/* A signal, or the end of the process, wakes a waiter too. */
	if (lock)
		contention_note_wake(user, lock, waker, call_wakes_futex(&call) ? record->stack : 0,
				     record->time_ns);
}

static int find_fields(struct locks *locks, uint32_t switch_event, uint32_t waking_event)
{
	locks->prev_pid.size = locks->woken_pid.size = locks->irq_flags.size =
		sizeof(struct lanetop_perf_field);
	return locks->perf->field(locks->host, switch_event, "prev_pid", &locks->prev_pid) ||
			       locks->perf->field(locks->host, waking_event, "pid",
						  &locks->woken_pid) ||
			       locks->perf->field(locks->host, waking_event, "common_flags",
						  &locks->irq_flags)
		       ? -ENOENT
		       : 0;
}

#define EVENT(name, function, wants) .event = (name), .callback = (function), .flags = (wants)
#define WITH_STACK .stream = LANETOP_STREAM_SPARE, .stack = LANETOP_STACK_DWARF
#define MOST_EVENTS 4

/* Polling asks for no event: it only needs to know how far the reports of mappings have come. */
static const struct lanetop_perf_request requests[][MOST_EVENTS] = {
	[BY_TRACEPOINTS] = {
		{ EVENT("sched:sched_switch", on_switch, LANETOP_PERF_WANT_SWITCHES | LANETOP_PERF_WANT_RAW | LANETOP_PERF_WANT_CALL) },
		{ EVENT("sched:sched_waking", on_waking, LANETOP_PERF_WANT_RAW | LANETOP_PERF_WANT_ALL_TASKS) },
		{ EVENT("context-switches", on_wait_stack, LANETOP_PERF_WANT_CALL), WITH_STACK },
		{ EVENT("sched:sched_waking", on_waking_stack, LANETOP_PERF_WANT_RAW | LANETOP_PERF_WANT_CALL | LANETOP_PERF_NO_INTERRUPTS | LANETOP_PERF_NO_KERNEL_FRAMES), WITH_STACK },
	},
	[BY_SWITCHES] = {
		{ EVENT("context-switches", on_switch, LANETOP_PERF_WANT_SWITCHES | LANETOP_PERF_WANT_CALL) },
		{ EVENT("context-switches", on_wait_stack, LANETOP_PERF_WANT_CALL), WITH_STACK },
	},
	[BY_POLLING] = { { EVENT(NULL, on_time, 0) } },
};

int events_open(struct locks *locks, const char **refusal)
{
	const struct lanetop_host *host = locks->host;
	uint32_t budget = (uint32_t)host->option_number(host, "stacks");
	uint32_t events[MOST_EVENTS] = { 0 };
	int err = 0;
	for (size_t i = 0; !err && i < MOST_EVENTS && requests[locks->method][i].callback; i++) {
		struct lanetop_perf_request request = requests[locks->method][i];
		struct lanetop_perf_result result = { .size = sizeof(result) };
		request.size = sizeof(request);
		request.period = 1;
		request.most_per_second = request.stack ? budget : 0;
		request.user = locks;
		err = request.stack && !budget ? 0 : locks->perf->open(host, &request, &result);
		*refusal = result.message;
		events[i] = result.event;
	}
	if (!err && locks->method == BY_TRACEPOINTS &&
	    (err = find_fields(locks, events[0], events[1])))
		*refusal = "this kernel's scheduler tracepoints have other fields";
	for (size_t i = 0; err && i < MOST_EVENTS; i++)
		locks->perf->close(host, events[i]);
	locks->has_records = !err;
	locks->futex_calls.may_trace =
		locks->method == BY_TRACEPOINTS && host->option_number(host, "futex_calls");
	return err;
}
