/*
 * Thread states where perf events are refused. schedstat gives the time that a thread has run and
 * waited between two polls, and that time is laid out in the interval: the amounts are the
 * kernel's, and their order is a guess.
 */
#include "states.h"

/* The polls take at most one part in this many of a CPU, and less where most threads must be idle.
 */
#define DUTY(threads) (50 + (int64_t)(threads) / 6)
#define LONGEST_PERIOD_NS (1000 * MS)
#define PROMPT_POLLS 2
#define LONGEST_TICK_NS (10 * MS)

struct shares {
	int64_t ns[BLOCKED + 1];
};

/* The counters lag: run time by up to a tick, and a wait until it ends. Advances are repaid later.
 */
static struct shares share_out(struct thread *thread, const struct lanetop_task_status *before,
			       int64_t length_ns)
{
	struct shares shares = { 0 };
	int64_t ran_ns = thread->seen.running_ns - before->running_ns;
	thread->owed_running_ns += ran_ns;
	thread->owed_runnable_ns += thread->seen.runnable_ns - before->runnable_ns;
	shares.ns[RUNNING] = MIN(MAX(thread->owed_running_ns, 0), length_ns);
	shares.ns[RUNNABLE] = MIN(MAX(thread->owed_runnable_ns, 0), length_ns - shares.ns[RUNNING]);
	int64_t left_ns = length_ns - shares.ns[RUNNING] - shares.ns[RUNNABLE];

	uint32_t rest = is_asleep(thread->seen.state) ? thread->seen.state
			: is_asleep(before->state)    ? before->state
						      : SLEEPING;
	if (before->state == RUNNABLE && thread->seen.state == RUNNABLE) {
		if (ran_ns &&
		    thread->owed_running_ns - shares.ns[RUNNING] - left_ns > -LONGEST_TICK_NS &&
		    thread->seen.runnable_ns == before->runnable_ns)
			rest = RUNNING;
		else if (!ran_ns || thread->owed_runnable_ns - shares.ns[RUNNABLE] - left_ns >
					    -LONGEST_TICK_NS)
			rest = RUNNABLE;
	}
	shares.ns[rest] += left_ns;
	thread->owed_running_ns -= shares.ns[RUNNING];
	thread->owed_runnable_ns -= shares.ns[RUNNABLE];
	return shares;
}

/* Several threads may claim one CPU for the same moment; on its lane they follow each other. */
static void show_on_cpu(struct states *states, const struct thread *thread, int64_t from_ns,
			int64_t to_ns, int64_t ran_ns)
{
	if (thread->seen.cpu < 0 || (size_t)thread->seen.cpu >= states->cpu_count)
		return;
	struct cpu_lane *lane = &states->cpus[thread->seen.cpu];
	int64_t start_ns = MAX(from_ns, lane->busy_until_ns);
	if (!ran_ns || start_ns >= to_ns)
		return;
	lane->busy_until_ns = MIN(start_ns + ran_ns, to_ns);
	slices_put_on_cpu(states, thread, thread->seen.cpu, start_ns);
	slices_clear_cpu(states, lane, lane->busy_until_ns);
}

static void lay_out(struct states *states, struct thread *thread, struct shares shares,
		    int64_t time_ns)
{
	/* The state that it was in goes on first, which makes the fewest slices. */
	const uint32_t order[] = { thread->slice.state, RUNNABLE, RUNNING, BLOCKED, SLEEPING };
	for (size_t i = 0; i < sizeof(order) / sizeof(order[0]); i++) {
		uint32_t state = order[i];
		int32_t cpu = state == RUNNING ? thread->seen.cpu : -1;
		if (!shares.ns[state])
			continue;
		if (state != thread->slice.state || cpu != thread->slice.cpu)
			slices_enter(states, thread,
				     (struct slice){ state, cpu, .start_ns = time_ns });
		time_ns += shares.ns[state];
		shares.ns[state] = 0;
	}
	slices_flush(states, thread);
}

static void poll_thread(struct states *states, struct thread *thread, int64_t now_ns)
{
	struct lanetop_task_status before = thread->seen;
	int64_t from_ns = thread->seen_ns;
	if (now_ns <= from_ns || !slices_look(states, thread, LANETOP_STATUS_TIMES))
		return;
	/* A sleeper that has not run has not changed, so the dearer file is left unread. */
	bool idle = from_ns && is_asleep(before.state) &&
		    thread->seen.running_ns == before.running_ns &&
		    thread->seen.runnable_ns == before.runnable_ns;
	/* Or else a stale "runnable" would be credited with time that the kernel has not counted.
	 */
	if (!idle && !slices_look(states, thread, LANETOP_STATUS_STATE) &&
	    thread->seen.state == RUNNABLE)
		thread->seen.state = SLEEPING;
	thread->seen_ns = now_ns;
	if (!from_ns)
		return;
	struct shares shares = share_out(thread, &before, now_ns - from_ns);
	lay_out(states, thread, shares, from_ns);
	show_on_cpu(states, thread, from_ns, now_ns, shares.ns[RUNNING]);
}

void polling_collect(struct states *states, int64_t now_ns)
{
	const struct lanetop_host *host = states->host;
	int64_t before_ns = own_cpu_ns();
	for (size_t i = 0; i < states->count; i++)
		poll_thread(states, states->threads[i], now_ns);
	int64_t periods = 1 + (own_cpu_ns() - before_ns) * DUTY(states->count) / states->poll_ns;
	/* The first figures should not be long in coming. */
	periods = states->polls++ < PROMPT_POLLS ? 1 : periods;
	host->set_period(host, MIN(periods * states->poll_ns, LONGEST_PERIOD_NS));
}

void polling_on_task(struct states *states, struct thread *thread,
		     const struct lanetop_task_event *event)
{
	if (event->type == LANETOP_TASK_FOUND || event->type == LANETOP_TASK_END)
		poll_thread(states, thread, event->time_ns);
	if (event->type == LANETOP_TASK_END)
		slices_enter(
			states, thread,
			(struct slice){ UNKNOWN, -1,
					.start_ns = MAX(thread->seen_ns, thread->slice.start_ns) });
}
