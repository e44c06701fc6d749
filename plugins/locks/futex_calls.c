/*
 * The switches miss a wait's way into and out of the kernel, 5 to 10 us in a virtual machine. That
 * matters only if waits are many and short, and tracing the futex call slows every system call on
 * the machine a little. So that is begun only then. Where its records are missing, the switches
 * count.
 */
#include "locks.h"

#define MANY_WAITS 100   /* within a second */
#define SHORT_WAIT_NS MS /* on average */
#define LONGEST_ENTRY_NS MS
#define MOST_PER_SECOND 200000

static struct thread *thread_of(struct locks *locks, const struct lanetop_perf_record *record)
{
	return record->type == LANETOP_PERF_SAMPLE && record->time_ns >= locks->blind_until_ns
		       ? locks->tasks->data(locks->host, record->task)
		       : NULL;
}

static void on_enter(void *user, const struct lanetop_perf_record *record)
{
	struct thread *thread = thread_of(user, record);
	if (!thread)
		return;
	futex_calls_settle(user, thread);
	thread->entered_ns = record->time_ns;
}

static void on_exit_call(void *user, const struct lanetop_perf_record *record)
{
	struct thread *thread = thread_of(user, record);
	if (!thread)
		return;
	thread->woke_ns = thread->woke_ns ? record->time_ns : 0;
	futex_calls_settle(user, thread);
	thread->entered_ns = 0;
}

static bool trace(struct locks *locks, const char *event,
		  void (*callback)(void *, const struct lanetop_perf_record *))
{
	struct lanetop_perf_request request = { .size = sizeof(request),
						.event = event,
						.period = 1,
						.most_per_second = MOST_PER_SECOND,
						.callback = callback,
						.user = locks };
	return locks->perf->open(locks->host, &request,
				 &(struct lanetop_perf_result){
					 .size = sizeof(struct lanetop_perf_result) }) == 0;
}

static void count_wait(struct locks *locks, int64_t from_ns, int64_t to_ns)
{
	struct futex_calls *futex_calls = &locks->futex_calls;
	if (to_ns - futex_calls->from_ns > SECOND || futex_calls->waits == MANY_WAITS)
		*futex_calls = (struct futex_calls){ .may_trace = true, .from_ns = to_ns };
	futex_calls->waited_ns += to_ns - from_ns;
	if (++futex_calls->waits < MANY_WAITS ||
	    futex_calls->waited_ns > MANY_WAITS * SHORT_WAIT_NS)
		return;
	futex_calls->may_trace = false;
	futex_calls->traced = trace(locks, "syscalls:sys_exit_futex", on_exit_call) &&
			      trace(locks, "syscalls:sys_enter_futex", on_enter);
}

int64_t futex_calls_start_ns(const struct thread *thread)
{
	return thread->entered_ns && thread->call_ns - thread->entered_ns < LONGEST_ENTRY_NS &&
			       call_waits_on_futex(&thread->call)
		       ? thread->entered_ns
		       : thread->call_ns;
}

void futex_calls_wake(struct locks *locks, struct thread *thread, int64_t time_ns)
{
	bool waits = thread->activity == WAITING;
	if (waits && locks->futex_calls.traced && thread->wait.address) {
		thread->woke_ns = thread->woke_ns ? thread->woke_ns : time_ns;
		return;
	}
	if (waits && locks->futex_calls.may_trace && kind_is_lock(thread->wait.kind))
		count_wait(locks, thread->wait.start_ns, time_ns);
	waits_end(locks, thread, time_ns);
}

void futex_calls_settle(struct locks *locks, struct thread *thread)
{
	if (thread->woke_ns)
		waits_end(locks, thread, thread->woke_ns);
}
