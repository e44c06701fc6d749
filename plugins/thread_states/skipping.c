#include "skipping.h"

#include "polling.h"

/* With a multiple of this period, the polls come when the host wakes up anyway. */
#define PERIOD_NS (100 * MS)
/* The correction for a longer sampled stretch would distort the short ranges that follow it. */
#define LONGEST_CORRECTED_NS SECOND

/* The views count switching time as running, and take it from runnable time if that is known. */
static struct lead lead_at(const struct threads *threads, const struct thread *thread,
			   const struct lanetop_task_status *kernel, int64_t time_ns)
{
	const struct lanetop_thread_slice *slice = thread->slice;
	int64_t open_ns = MAX(time_ns - slice->start_ns, 0);
	int64_t switching_ns = thread->switch_time.emitted_ns;
	int64_t running_ns =
		slice->earlier_running_ns + (slice->state == RUNNING ? open_ns : 0) + switching_ns;
	int64_t runnable_ns = slice->earlier_runnable_ns +
			      (slice->state == RUNNABLE ? open_ns : 0) -
			      (threads->has_tracepoints ? switching_ns : 0);
	return (struct lead){ time_ns, kernel->running_ns - running_ns,
			      kernel->runnable_ns - runnable_ns };
}

void skipping_note_lead(const struct threads *threads, struct thread *thread)
{
	thread->lead = lead_at(threads, thread, &thread->polled, thread->polled_ns);
}

/*
 * Records do not add up to the kernel's totals. The kernel counts runnable time only from the
 * moment when a woken thread is on a run queue, and without tracepoints a wake-up is not seen at
 * all. So the skipped stretch makes up for the difference that arose in the sampled stretch before
 * it.
 */
static void carry_difference(const struct threads *threads, struct thread *thread, int64_t time_ns)
{
	struct lead before = thread->lead;
	struct lead now = lead_at(threads, thread, &thread->at_skip, time_ns);
	if (!before.time_ns || time_ns - before.time_ns > LONGEST_CORRECTED_NS ||
	    !thread->at_skip.running_ns)
		return;
	thread->owed_running_ns += now.running_ns - before.running_ns;
	thread->owed_runnable_ns += now.runnable_ns - before.runnable_ns;
}

static void read_at_skip(const struct threads *threads, struct thread *thread)
{
	thread->at_skip = (struct lanetop_task_status){ .size = sizeof(thread->at_skip) };
	threads->tasks->status(threads->host, thread->task, LANETOP_STATUS_TIMES, &thread->at_skip);
}

void skipping_ahead(struct threads *threads)
{
	MAP_EACH_POINTER(struct thread, thread, &threads->by_task)
		read_at_skip(threads, thread);
}

/* A thread that has had no record since it was polled is still in the state that it was in. */
static void settle_unknown(struct threads *threads, struct thread *thread, int64_t time_ns)
{
	if (!thread->polled_ns)
		return;
	bool has_run = thread->at_skip.running_ns > thread->polled.running_ns;
	SUBMIT(threads, SEEN, thread->task, time_ns, .cpu = thread->polled.cpu,
	       .state = has_run ? RUNNING : thread->polled.state);
}

void skipping_begin(struct threads *threads, int64_t time_ns)
{
	threads->is_skipping = true;
	MAP_EACH_POINTER(struct thread, thread, &threads->by_task) {
		if (thread->slice->state == UNKNOWN)
			settle_unknown(threads, thread, time_ns);
		switch_time_emit(&thread->switch_time, threads->host, time_ns);
		switch_time_forget(&thread->switch_time);
		/* The host may have learnt of a thread only after the readings. */
		if (!thread->at_skip.size)
			read_at_skip(threads, thread);
		carry_difference(threads, thread, time_ns);
		uint32_t state = thread->slice->state;
		thread->at_skip.state = is_asleep(state) ? state : RUNNABLE;
		thread->at_skip.cpu = thread->polled.cpu;
		polling_start(thread, thread->at_skip, time_ns);
		thread->at_skip.size = 0;
	}
	threads->host->set_period(threads->host, roundup(threads->poll_period_ns, PERIOD_NS));
}

void skipping_poll(struct threads *threads, int64_t now_ns)
{
	threads->host->set_period(threads->host,
				  roundup(polling_update_all(threads, now_ns), PERIOD_NS));
}

/* The order of polled slices is a guess, so the last one says nothing of a thread that switched. */
void skipping_end(struct threads *threads, int64_t time_ns)
{
	MAP_EACH_POINTER(struct thread, thread, &threads->by_task) {
		int64_t switches = thread->polled.switches;
		polling_update_thread(threads, thread, time_ns);
		uint32_t state = thread->slice->state;
		if (thread->polled.switches != switches || state == RUNNABLE ||
		    is_asleep(state) != is_asleep(thread->polled.state))
			SUBMIT(threads, POLLED, thread->task, time_ns, .state = UNKNOWN);
		skipping_note_lead(threads, thread);
	}
	threads->is_skipping = false;
}
