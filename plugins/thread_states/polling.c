/*
 * The file schedstat gives the time that a thread has run, and has waited for a CPU, between two
 * polls. This file turns those amounts into slices. The amounts come from the kernel, but their
 * order within the interval is a guess.
 */
#include "polling.h"

/*
 * Polling may use one part in this many of a CPU. The share shrinks as the threads become more,
 * because most of very many threads must be idle.
 */
#define CPU_DIVISOR(threads) (50 + (int64_t)(threads) / 6)
/*
 * Where polls are slow anyway, as for a whole machine, they become slower still while the threads
 * together use less than one part in QUIET_DIVISOR of a CPU.
 */
#define SLOW_PERIOD_NS (90 * MS)
#define QUIET_DIVISOR 20
#define QUIET_FACTOR 10
#define LONGEST_PERIOD_NS SECOND
#define LONGEST_TICK_NS (10 * MS)

struct time_by_state {
	int64_t ns[BLOCKED + 1];
};

/*
 * The kernel's counters lag: run time by up to a tick, and a wait until the wait ends. So a thread
 * that looks busy is given time in advance, and that time is taken off later intervals.
 */
static struct time_by_state
divide_interval(struct thread *thread, const struct lanetop_task_status *before, int64_t length_ns)
{
	const struct lanetop_task_status *now = &thread->polled;
	struct time_by_state time = { 0 };
	int64_t ran_ns = now->running_ns - before->running_ns;
	thread->owed_running_ns += ran_ns;
	thread->owed_runnable_ns += now->runnable_ns - before->runnable_ns;
	time.ns[RUNNING] = CLAMP(thread->owed_running_ns, 0, length_ns);
	time.ns[RUNNABLE] = CLAMP(thread->owed_runnable_ns, 0, length_ns - time.ns[RUNNING]);
	int64_t left_ns = length_ns - time.ns[RUNNING] - time.ns[RUNNABLE];

	uint32_t rest = is_asleep(now->state)      ? now->state
			: is_asleep(before->state) ? before->state
						   : SLEEPING;
	if (before->state == RUNNABLE && now->state == RUNNABLE) {
		if (ran_ns && now->runnable_ns == before->runnable_ns &&
		    thread->owed_running_ns - time.ns[RUNNING] - left_ns > -LONGEST_TICK_NS)
			rest = RUNNING;
		else if (!ran_ns ||
			 thread->owed_runnable_ns - time.ns[RUNNABLE] - left_ns > -LONGEST_TICK_NS)
			rest = RUNNABLE;
	}
	time.ns[rest] += left_ns;
	thread->owed_running_ns -= time.ns[RUNNING];
	thread->owed_runnable_ns -= time.ns[RUNNABLE];
	return time;
}

static void submit_states(struct threads *threads, struct thread *thread, struct time_by_state time,
			  int64_t from_ns)
{
	/* The thread's current state comes first, because that makes the fewest slices. */
	const uint32_t order[] = { thread->slice->state, RUNNABLE, RUNNING, BLOCKED, SLEEPING };
	for (size_t i = 0; i < COUNT_OF(order); i++) {
		int64_t start_ns = thread->slice->start_ns;
		if (time.ns[order[i]])
			SUBMIT(threads, POLLED, thread->task, from_ns, .state = order[i],
			       .cpu = thread->polled.cpu);
		thread->unseen_switches -=
			order[i] == RUNNING && thread->slice->start_ns != start_ns;
		from_ns += time.ns[order[i]];
		time.ns[order[i]] = 0;
	}
}

/* The views count a switch for each running slice, and add this total. */
static void emit_unseen_switches(const struct lanetop_host *host, struct thread *thread,
				 int64_t from_ns, int64_t to_ns)
{
	if (thread->unseen_switches <= thread->emitted_switches)
		return;
	if (!thread->switches_track)
		thread->switches_track =
			DECLARE_TRACK(host, LANETOP_TRACK_TOTAL, "skipped switches",
				      .role = LANETOP_ROLE_SKIPPED_SWITCHES, .task = thread->task);
	emit_counter(host, thread->switches_track, from_ns, (double)thread->emitted_switches);
	emit_counter(host, thread->switches_track, to_ns, (double)thread->unseen_switches);
	thread->emitted_switches = thread->unseen_switches;
}

void polling_start(struct thread *thread, struct lanetop_task_status status, int64_t time_ns)
{
	thread->polled = status;
	thread->polled_ns = time_ns;
}

void polling_update_thread(struct threads *threads, struct thread *thread, int64_t now_ns)
{
	struct lanetop_task_status before = thread->polled;
	int64_t from_ns = thread->polled_ns;
	if (now_ns <= from_ns || !threads_poll(threads, thread, LANETOP_STATUS_TIMES))
		return;
	/* A sleeping thread that has not run is still asleep, so the slower file is not read. */
	bool is_idle = from_ns && is_asleep(before.state) &&
		       thread->polled.running_ns == before.running_ns &&
		       thread->polled.runnable_ns == before.runnable_ns;
	/* A thread that is gone must not stay "runnable", or it would be given time in advance. */
	if (!is_idle && !threads_poll(threads, thread, LANETOP_STATUS_STATE) &&
	    thread->polled.state == RUNNABLE)
		thread->polled.state = SLEEPING;
	thread->polled_ns = now_ns;
	bool is_owed_time = thread->owed_running_ns > 0 || thread->owed_runnable_ns > 0;
	if (!from_ns || (is_idle && !is_owed_time && thread->polled.switches == before.switches &&
			 thread->slice->state == before.state))
		return;
	struct time_by_state time = divide_interval(thread, &before, now_ns - from_ns);
	submit_states(threads, thread, time, from_ns);
	SUBMIT(threads, USED_CPU, thread->task, from_ns, .until_ns = now_ns,
	       .cpu = thread->polled.cpu, .running_ns = time.ns[RUNNING]);
	thread->unseen_switches += thread->polled.switches - before.switches;
	if (threads->is_skipping)
		emit_unseen_switches(threads->host, thread, from_ns, now_ns);
}

int64_t polling_update_all(struct threads *threads, int64_t now_ns)
{
	int64_t before_ns = clock_thread_cpu_ns();
	int64_t ran_ns = 0;
	int64_t interval_ns = 0;
	MAP_EACH_POINTER(struct thread, thread, &threads->by_task) {
		int64_t earlier_ns = thread->polled.running_ns;
		interval_ns = thread->polled_ns ? MAX(interval_ns, now_ns - thread->polled_ns)
						: interval_ns;
		polling_update_thread(threads, thread, now_ns);
		ran_ns += thread->polled.running_ns - earlier_ns;
	}
	int64_t wanted_ns =
		(clock_thread_cpu_ns() - before_ns) * CPU_DIVISOR(threads->by_task.count);
	if (ran_ns < interval_ns / QUIET_DIVISOR && threads->poll_period_ns >= SLOW_PERIOD_NS)
		wanted_ns *= QUIET_FACTOR;
	return MIN(roundup(wanted_ns + 1, threads->poll_period_ns), LONGEST_PERIOD_NS);
}
