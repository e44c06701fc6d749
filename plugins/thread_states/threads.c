/* Keeps what /proc says about each thread. */
#include "threads.h"

bool threads_poll(struct threads *threads, struct thread *thread, uint32_t parts)
{
	struct lanetop_task_status status = { .size = sizeof(status) };
	if (threads->tasks->status(threads->host, thread->task, parts, &status) != 0)
		return false;
	if (parts & LANETOP_STATUS_STATE) {
		thread->polled.state = status.state;
		thread->polled.cpu = status.cpu;
		SUBMIT(threads, SEEN, thread->task, 0, .state = UNKNOWN,
		       .priority = status.priority, .flags = LANETOP_THREAD_HAS_PRIORITY);
	}
	if (parts & LANETOP_STATUS_TIMES) {
		thread->polled.running_ns = status.running_ns;
		thread->polled.runnable_ns = status.runnable_ns;
		thread->polled.switches = status.switches;
	}
	return true;
}

void threads_forget_states(struct threads *threads, int64_t from_ns, int64_t until_ns)
{
	SUBMIT(threads, LOSS, 0, from_ns, .until_ns = until_ns);
	MAP_EACH_POINTER(struct thread, thread, &threads->by_task) {
		thread->polled_ns = thread->lead.time_ns = 0;
		switch_time_forget(&thread->switch_time);
	}
}
