/* Decides when to trace the futex system call, and applies the records of its entry and exit. */
#include "futex_calls.h"

#include "common/tracepoint.h"
#include "waits.h"

/* Tracing starts when this many lock waits end within a second, and their mean is this short. */
#define MANY_WAITS 100
#define SHORT_WAIT_NS MS
#define LONGEST_ENTRY_NS MS
#define MOST_PER_SECOND 200000

static void on_call_entry(void *user, const struct lanetop_perf_record *record)
{
	struct thread *thread = thread_of_record(user, record);
	if (!thread || record->type != LANETOP_PERF_SAMPLE)
		return;
	waits_end_if_woken(user, thread);
	thread->entered_ns = record->time_ns;
}

static void on_call_exit(void *user, const struct lanetop_perf_record *record)
{
	struct thread *thread = thread_of_record(user, record);
	if (!thread || record->type != LANETOP_PERF_SAMPLE)
		return;
	thread->woke_ns = thread->woke_ns ? record->time_ns : 0;
	waits_end_if_woken(user, thread);
	thread->entered_ns = 0;
}

static bool trace(struct locks *locks, const char *event,
		  void (*callback)(void *, const struct lanetop_perf_record *))
{
	const char *refusal;
	struct lanetop_perf_request request = { .flags = PERF_MAY_SAVE,
						.event = event,
						.period = 1,
						.most_per_second = MOST_PER_SECOND,
						.callback = callback,
						.user = locks };
	return tracepoint_open(locks->host, request, NULL, &refusal) >= 0;
}

static void count_wait(struct locks *locks, struct futex_calls *calls, int64_t from_ns,
		       int64_t to_ns)
{
	if (to_ns - calls->from_ns > SECOND || calls->waits == MANY_WAITS)
		*calls = (struct futex_calls){ .may_trace = true, .from_ns = to_ns };
	calls->waited_ns += to_ns - from_ns;
	if (++calls->waits < MANY_WAITS || calls->waited_ns > MANY_WAITS * SHORT_WAIT_NS)
		return;
	calls->may_trace = false;
	calls->is_traced = trace(locks, "syscalls:sys_exit_futex", on_call_exit) &&
			   trace(locks, "syscalls:sys_enter_futex", on_call_entry);
}

int64_t futex_calls_start_ns(const struct thread *thread)
{
	bool is_recent =
		thread->entered_ns && thread->call_ns - thread->entered_ns < LONGEST_ENTRY_NS;
	return is_recent && call_waits_on_futex(&thread->call) ? thread->entered_ns
							       : thread->call_ns;
}

void futex_calls_wake(struct locks *locks, struct futex_calls *calls, struct thread *thread,
		      int64_t time_ns)
{
	bool waits = thread->activity == WAITING;
	if (waits && calls->is_traced && thread->wait.address) {
		thread->woke_ns = thread->woke_ns ? thread->woke_ns : time_ns;
		return;
	}
	if (waits && calls->may_trace && kind_is_lock(thread->wait.kind))
		count_wait(locks, calls, thread->wait.start_ns, time_ns);
	waits_end(locks, thread, time_ns);
}
