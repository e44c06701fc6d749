#include "skipping.h"

#include "polling.h"

#define SHORTEST_PERIOD_NS (50 * MS)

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
		uint32_t state = thread->slice->state;
		thread->at_skip.state = is_asleep(state) ? state : RUNNABLE;
		thread->at_skip.cpu = thread->polled.cpu;
		polling_start(thread, thread->at_skip, time_ns);
		thread->at_skip.size = 0;
	}
	threads->host->set_period(threads->host, MAX(threads->poll_period_ns, SHORTEST_PERIOD_NS));
}

void skipping_poll(struct threads *threads, int64_t now_ns)
{
	threads->host->set_period(threads->host,
				  MAX(polling_update_all(threads, now_ns), SHORTEST_PERIOD_NS));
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
	}
	threads->is_skipping = false;
}
