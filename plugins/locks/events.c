/*
 * A wait begins at a context switch that is not a preemption, and ends when the thread next gets a
 * CPU. Just before that switch, the kernel takes a small sample with the system call. Within a
 * budget it also takes a sample with the stack. When a thread wakes the waiter of a lock, that
 * wake-up counts as the release of the lock.
 */
#include "events.h"

#include "base/text.h"
#include "call_sites.h"
#include "common/tracepoint.h"
#include "contention.h"
#include "futex_calls.h"
#include "observations.h"
#include "wait_poller.h"
#include "waits.h"

#define MOST_EVENTS 4
/*
 * Fewer stacks are taken while there are this many times more waits than may have one, and at most
 * one wait in so many is at a place that has none yet.
 */
#define FLOOD_FACTOR 3.0
#define NEW_PLACES_DIVISOR 100
#define KNOWN_FLOOD_DIVISOR 5
#define COUNTING_NS (200 * MS)

struct events {
	uint32_t stack_events[MOST_EVENTS], most_stacks;
	int64_t counted_since_ns, waits, waits_without_stack;
	struct futex_calls futex_calls;
	struct lanetop_perf_field prev_pid, woken_pid, irq_flags;
};

/* Applies the observations that are older than the record, and returns the record's thread. */
static inline struct thread *advance_to(struct locks *locks,
					const struct lanetop_perf_record *record)
{
	struct thread *thread = thread_of_record(locks, record);
	if (thread && record->time_ns > locks->quiet_until_ns)
		observations_apply(locks, record->time_ns);
	return thread;
}

/* Waits at places that have a stack already need only a few more, to notice other callers. */
static void fit_rate_of_stacks(struct locks *locks, int64_t time_ns)
{
	struct events *events = locks->events;
	if (time_ns - events->counted_since_ns < COUNTING_NS)
		return;
	double seconds = (double)(time_ns - events->counted_since_ns) / (double)SECOND;
	uint32_t most = events->most_stacks;
	bool is_known_flood = (double)events->waits > FLOOD_FACTOR * most * seconds &&
			      events->waits_without_stack * NEW_PLACES_DIVISOR <= events->waits;
	const struct lanetop_perf *perf =
		locks->host->extension(locks->host, LANETOP_EXTENSION_PERF);
	for (size_t i = 0; i < MOST_EVENTS; i++)
		if (events->stack_events[i])
			perf->set_rate(locks->host, events->stack_events[i],
				       is_known_flood ? most / KNOWN_FLOOD_DIVISOR + 1 : most);
	events->counted_since_ns = time_ns;
	events->waits = events->waits_without_stack = 0;
}

static void on_time(void *user, const struct lanetop_perf_record *record)
{
	struct locks *locks = user;
	uint32_t type = record->type;
	if (type < LANETOP_PERF_BLIND)
		return;
	if (type == LANETOP_PERF_SKIP_AHEAD) {
		wait_poller_choose(locks->poller, true);
		return;
	}
	observations_apply(locks, record->time_ns);
	if (type == LANETOP_PERF_BLIND && !locks->is_skipping) {
		observations_restart(locks, record->time_ns, record->until_ns);
	} else if (type == LANETOP_PERF_SKIP_BEGIN) {
		waits_begin_skipping(locks, record->time_ns);
	} else if (type == LANETOP_PERF_SKIP_END) {
		waits_end_skipping(locks, record->time_ns);
		wait_poller_choose(locks->poller, false);
	} else if (type == LANETOP_PERF_CAUGHT_UP) {
		waits_flush(locks);
		if (!locks->is_skipping)
			fit_rate_of_stacks(locks, record->time_ns);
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

/* Uses the thread's call, and its site if a sample with a stack has come. */
static struct wait describe_wait(struct locks *locks, struct thread *thread, int64_t start_ns)
{
	struct wait wait = { start_ns, thread->call, call_site_recall(locks, thread, &thread->call),
			     .flags = LANETOP_BORROWED };
	if (wait.call.number == LANETOP_CALL_UNKNOWN)
		wait.call.number = wait.site.number;
	if (call_has_list_of_one(&wait.call) && wait.site.entry.address)
		call_take_futex(&wait.call, wait.site.entry);
	if (thread->site.stack) {
		wait.site = thread->site;
		wait.flags = 0;
		call_site_remember(locks, thread, &wait);
	}
	wait_identify(locks, thread, &wait);
	if (call_waits_for_runtime_lock(&wait.call, &wait.site))
		wait.owner = wait_owner(locks, thread, &wait, &(struct futex_memory){ 0 });
	return wait;
}

static void begin_wait(struct locks *locks, struct thread *thread,
		       const struct lanetop_perf_record *record)
{
	if (!thread->call_ns)
		take_call(thread, record);
	waits_end_if_woken(locks, thread);
	struct wait wait = describe_wait(locks, thread, futex_calls_start_ns(thread));
	locks->events->waits++;
	locks->events->waits_without_stack += !wait.site.stack;
	waits_begin(locks, thread, &wait);
}

static void on_switch(void *user, const struct lanetop_perf_record *record)
{
	struct locks *locks = user;
	on_time(locks, record);
	struct thread *thread = advance_to(locks, record);
	if (!thread)
		return;
	if (record->type == LANETOP_PERF_SAMPLE) {
		take_call(thread, record);
		if (locks->method == BY_TRACEPOINTS)
			locks->tasks->pair(
				locks->host, record->task,
				(int32_t)tracepoint_read_field(record, &locks->events->prev_pid));
		return;
	}
	thread->is_unconfirmed = false;
	thread->has_left_cpu = record->type == LANETOP_PERF_SWITCH_OUT;
	if (record->type == LANETOP_PERF_SWITCH_OUT)
		begin_wait(locks, thread, record);
	else
		futex_calls_wake(locks, &locks->events->futex_calls, thread, record->time_ns);
	thread->call_ns = thread->entered_ns = 0;
	if (thread->site.stack)
		call_site_assign(locks, &thread->site, &(struct call_site){ 0 });
}

/* On whole CPUs, the host may make the switch records from sched_switch, which comes first. */
static void on_wait_stack(void *user, const struct lanetop_perf_record *record)
{
	struct locks *locks = user;
	struct thread *thread = record->call ? advance_to(locks, record) : NULL;
	if (!thread)
		return;
	take_call(thread, record);
	struct call_site site = call_site_of_stack(locks, &thread->call, record->stack);
	call_site_assign(locks, &thread->site, &site);
	if (thread->has_left_cpu && thread->activity == WAITING) {
		struct wait wait = describe_wait(locks, thread, thread->wait.start_ns);
		waits_begin_anew(locks, thread, &wait);
	}
}

/* Returns the thread that another thread has woken. A wake-up by an interrupt has no waker. */
static const struct thread *woken_in(const struct locks *locks,
				     const struct lanetop_perf_record *record)
{
	int32_t kernel_tid = (int32_t)tracepoint_read_field(record, &locks->events->woken_pid);
	if (tracepoint_read_field(record, &locks->events->irq_flags) & KERNEL_IN_INTERRUPT)
		return NULL;
	return locks->tasks->data(locks->host, locks->tasks->find(locks->host, kernel_tid));
}

static void on_waking(void *user, const struct lanetop_perf_record *record)
{
	const struct thread *waker = advance_to(user, record);
	const struct thread *woken = waker ? woken_in(user, record) : NULL;
	if (woken && woken->lock)
		contention_release(user, woken, waker, record->time_ns);
}

/* A program can build a lock from any kind of wait. The views find such locks from these instants.
 */
static void emit_wake_up(struct locks *locks, struct thread *waker, const struct thread *woken,
			 const struct lanetop_perf_record *record)
{
	if (!waker->wake_ups)
		waker->wake_ups =
			DECLARE_TRACK(locks->host, LANETOP_TRACK_INSTANTS, "wake-ups",
				      .role = LANETOP_ROLE_WAKE_UPS, .task = waker->task.id);
	EMIT_RECORD(locks->host, LANETOP_RECORD_INSTANT, waker->wake_ups, record->time_ns,
		    .tid = woken->task.tid, .stack = record->stack);
}

static void on_waking_stack(void *user, const struct lanetop_perf_record *record)
{
	struct thread *waker = record->call ? advance_to(user, record) : NULL;
	const struct thread *woken = waker ? woken_in(user, record) : NULL;
	struct lanetop_call call = call_of(record);
	/* A signal or the end of the process also wakes a waiter, but does not release the lock. */
	if (woken && woken->lock)
		contention_note_wake(user, woken->lock, waker,
				     call_wakes_futex(&call) ? record->stack : 0, record->time_ns);
	else if (woken && woken->activity == WAITING && woken->wait.kind != IO &&
		 woken->wait.kind != JOIN)
		emit_wake_up(user, waker, woken, record);
}

#define EVENT(name, function, wants) .event = (name), .callback = (function), .flags = (wants)
#define WITH_STACK .stream = LANETOP_STREAM_SPARE, .stack = LANETOP_STACK_DWARF

/*
 * Polling opens no event. It subscribes only to learn up to which time the host has processed the
 * changes to mappings, because a stack cannot be unwound before that.
 */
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

/* Opens the events of locks->method. After a failure, *refusal explains it. */
static int open_method(struct locks *locks, const char **refusal)
{
	struct events *events = locks->events;
	const struct lanetop_host *host = locks->host;
	const struct lanetop_perf *perf = host->extension(host, LANETOP_EXTENSION_PERF);
	enum method method = locks->method;
	/* These are the fields of the requests for BY_TRACEPOINTS, in the same order. */
	const struct wanted_field fields[MOST_EVENTS][3] = {
		{ { "prev_pid", &events->prev_pid } },
		{ { "pid", &events->woken_pid }, { "common_flags", &events->irq_flags } }
	};
	uint32_t budget = (uint32_t)host->option_number(host, "stacks");
	int64_t ids[MOST_EVENTS] = { 0 };
	for (size_t i = 0; i < MOST_EVENTS && requests[method][i].callback; i++) {
		struct lanetop_perf_request request = requests[method][i];
		request.flags |= request.event ? PERF_MAY_SAVE : 0;
		request.period = 1;
		request.most_per_second = request.stack ? budget : 0;
		request.user = locks;
		const struct wanted_field *wanted = method == BY_TRACEPOINTS ? fields[i] : NULL;
		if (budget || !request.stack)
			ids[i] = tracepoint_open(host, request, wanted, refusal);
		if (ids[i] < 0) {
			for (size_t opened = 0; opened < i; opened++)
				perf->close(host, (uint32_t)ids[opened]);
			return (int)ids[i];
		}
	}
	events->most_stacks = budget;
	for (size_t i = 0; i < MOST_EVENTS; i++)
		events->stack_events[i] = requests[method][i].stack ? (uint32_t)ids[i] : 0;
	return 0;
}

bool events_open(struct locks *locks)
{
	const struct lanetop_host *host = locks->host;
	const char *refusal = "locks.source asks for this";
	char reason[768];
	int err;
	if (!(locks->events = calloc(1, sizeof(*locks->events))))
		return false;
	for (locks->method = (enum method)host->option_number(host, "source");; locks->method++) {
		text_copy(reason, sizeof(reason), refusal);
		if (!(err = open_method(locks, &refusal)) || locks->method == BY_POLLING)
			break;
	}
	if (locks->method == BY_TRACEPOINTS)
		locks->events->futex_calls.may_trace = host->option_number(host, "futex_calls");
	else if (locks->method == BY_SWITCHES)
		host_note(host, LANETOP_ROLE_LOCK,
			  "Holders are polled, so the blame is an estimate. It is known only for "
			  "glibc's mutexes and write locks, and has no site: %s.",
			  reason);
	else
		host_note(host, LANETOP_ROLE_WAIT,
			  "Waits are polled, so their times are estimates and short waits are not "
			  "counted. Holders are known only for glibc's mutexes and write locks, "
			  "and have no site: %s.",
			  reason);
	return !err;
}
