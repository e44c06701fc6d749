/* The tracer's thread, and the queue that passes its samples to the host's thread. */
#include "tracer.h"

#include <time.h>

#include "base/period.h"
#include "base/procfs.h"
#include "base/system.h"
#include "ptrace_stop.h"

#define MOST_FREQUENCY_HZ 251
#define MOST_QUEUED 256
#define STOP_POLL_NS 20000
#define DUTY 10 /* stopping the threads may use 1/10 of a CPU */

struct tracee {
	uint32_t task;
	int32_t pid, tid;
	int64_t ran_ns; /* its CPU time when it was last read, or -1 before that */
	bool is_seized, is_our_child, has_ended;
};

struct sample {
	int64_t time_ns, weight_ns;
	struct lanetop_unwind_input input; /* its `memory` and `observation` are from malloc() */
};

typedef VEC(struct sample) sample_list;

struct tracer {
	const struct lanetop_host *host;
	int64_t period_ns;
	pthread_t thread;
	int ready_fd;
	char stack[INSPECT_MOST_STACK_BYTES];

	pthread_mutex_t lock; /* guards the members below; never held while waiting */
	VEC(struct tracee) threads;
	sample_list queue;
	size_t dropped;
	bool runs, quit, refused;
};

static void free_sample(const struct sample *sample)
{
	free((void *)sample->input.memory);
	free((void *)sample->input.observation);
}

static int64_t read_ran_ns(const struct tracee *thread)
{
	char text[128];
	procfs_read_small(thread->pid, thread->tid, "schedstat", text, sizeof(text));
	return strtoll(text, NULL, 10);
}

/* A sleeping thread is left alone, because a stop could make its system call fail. */
static void stop_if_running(struct tracer *tracer, struct tracee *thread)
{
	struct proc_stat stat;
	if (procfs_read_stat(thread->pid, thread->tid, &stat) != 0 || stat.state != 'R')
		return;
	thread->is_our_child = thread->tid == thread->pid && stat.parent_pid == getpid();
	if (thread->ran_ns < 0)
		thread->ran_ns = read_ran_ns(thread);
	int err = ptrace_stop_begin(thread->tid);
	thread->is_seized = !err;
	/* ptrace is also refused for a thread that is exiting, so only a lasting refusal counts. */
	if (err == -EPERM && read_ran_ns(thread) - thread->ran_ns > 8 * tracer->period_ns &&
	    !tracer->refused) {
		tracer->refused = true;
		wakeup_signal(tracer->ready_fd);
	}
}

/* A sample's weight is the thread's CPU time since its previous sample, up to a limit. */
static void take_if_stopped(struct tracer *tracer, struct tracee *thread)
{
	struct lanetop_unwind_input input = { .size = sizeof(input), .task = thread->task };
	int err = ptrace_stop_finish(tracer->host, thread->pid, thread->tid, thread->is_our_child,
				     &input, tracer->stack);
	SCOPED_FREE void *observation = (void *)input.observation;
	thread->is_seized = err == -EAGAIN;
	int64_t ran_ns = err ? 0 : read_ran_ns(thread);
	if (ran_ns <= thread->ran_ns)
		return;
	int64_t weight_ns = MIN(ran_ns - thread->ran_ns, MAX(4 * tracer->period_ns, SECOND / 20));
	sample_list *queue = &tracer->queue;
	bool has_room = queue->count < MOST_QUEUED && VEC_RESERVE(queue, 1);
	char *stack = has_room ? malloc(input.memory_bytes + 1) : NULL;
	if (stack) {
		input.memory = memcpy(stack, tracer->stack, input.memory_bytes);
		queue->items[queue->count++] = (struct sample){ clock_now_ns(), weight_ns, input };
		observation = NULL;
		wakeup_signal(tracer->ready_fd);
	}
	tracer->dropped += !stack;
	thread->ran_ns = ran_ns;
}

/* Returns whether any thread has been asked to stop and has not stopped yet. */
static bool visit_threads(struct tracer *tracer, bool starts_round)
{
	bool waiting = false;
	VEC_EACH(thread, &tracer->threads) {
		if (starts_round && tracer->runs && !tracer->quit && !thread->is_seized &&
		    !thread->has_ended)
			stop_if_running(tracer, thread);
		if (thread->is_seized)
			take_if_stopped(tracer, thread);
		waiting |= thread->is_seized;
	}
	VEC_KEEP_IF(thread, &tracer->threads, !thread->has_ended || thread->is_seized);
	return waiting;
}

/* When this thread ends, the kernel releases any threads that it has still seized. */
static void *run(void *argument)
{
	struct tracer *tracer = argument;
	int64_t poll_ns = STOP_POLL_NS;
	inspect_ask_prompt_wakeups();
	for (int64_t due_ns = 0;;) {
		int64_t start_ns = clock_now_ns();
		int64_t used_ns = clock_thread_cpu_ns();
		pthread_mutex_lock(&tracer->lock);
		bool waiting = visit_threads(tracer, start_ns >= due_ns);
		bool quit = tracer->quit;
		pthread_mutex_unlock(&tracer->lock);
		if (quit)
			return NULL;
		if (start_ns >= due_ns) {
			int64_t cost_ns = clock_thread_cpu_ns() - used_ns;
			int64_t period_ns = MIN(MAX(tracer->period_ns, cost_ns * DUTY), SECOND);
			due_ns = start_ns + period_next_wait_ns(period_ns, (uint64_t)start_ns);
			poll_ns = STOP_POLL_NS;
		}
		poll_ns = MIN(poll_ns * 3 / 2, SECOND / 4000);
		int64_t sleep_ns = waiting ? poll_ns : MAX(due_ns - clock_now_ns(), 0);
		nanosleep(&(struct timespec){ 0, MIN(sleep_ns, SECOND / 20) }, NULL);
	}
}

static uint32_t declare(const struct lanetop_host *host, uint32_t task)
{
	return DECLARE_TRACK(host, LANETOP_TRACK_SAMPLES, "cpu-clock", .role = LANETOP_ROLE_SAMPLE,
			     .unit = "ns", .task = task, .estimated = 1);
}

static void emit_samples(void *user, int32_t fd)
{
	struct tracer *tracer = user;
	const struct lanetop_host *host = tracer->host;
	const struct lanetop_stacks *stacks = host->extension(host, LANETOP_EXTENSION_STACKS);
	wakeup_clear(fd);
	pthread_mutex_lock(&tracer->lock);
	SCOPED_VEC sample_list samples = tracer->queue;
	size_t dropped = tracer->dropped;
	bool refused = tracer->refused;
	tracer->queue = (sample_list){ 0 };
	tracer->dropped = 0;
	pthread_mutex_unlock(&tracer->lock);

	VEC_EACH(sample, &samples) {
		EMIT_RECORD(host, LANETOP_RECORD_SAMPLE, declare(host, sample->input.task),
			    sample->time_ns, .value = (double)sample->weight_ns,
			    .stack = stacks->unwind(host, &sample->input));
		free_sample(sample);
	}
	int64_t now_ns = clock_now_ns();
	if (dropped)
		EMIT_RECORD(host, LANETOP_RECORD_LOST, declare(host, 0), now_ns,
			    .value = (double)dropped, .until_ns = now_ns);
	if (refused)
		host->note(host, LANETOP_ROLE_SAMPLE,
			   "ptrace is refused for some threads, or a debugger is attached to them; "
			   "let lanetop launch the program, or run `sudo sysctl "
			   "kernel.yama.ptrace_scope=0`.");
}

struct tracer *tracer_new(const struct lanetop_host *host, int64_t frequency_hz)
{
	struct tracer *tracer = calloc(1, sizeof(*tracer));
	if (!tracer)
		return NULL;
	tracer->host = host;
	tracer->period_ns = SECOND / MIN(frequency_hz, MOST_FREQUENCY_HZ);
	tracer->ready_fd = wakeup_open();
	pthread_mutex_init(&tracer->lock, NULL);
	if (host->watch(host, tracer->ready_fd, emit_samples, tracer) == 0 &&
	    thread_start(&tracer->thread, "lanetop-ptrace", run, tracer) == 0) {
		declare(host, 0);
		return tracer;
	}
	close(tracer->ready_fd);
	free(tracer);
	return NULL;
}

/* A thread that has not stopped yet cannot be detached from, so the tracer's thread ends instead.
 */
void tracer_suspend(struct tracer *tracer)
{
	if (tracer->quit)
		return;
	pthread_mutex_lock(&tracer->lock);
	tracer->quit = true;
	pthread_mutex_unlock(&tracer->lock);
	pthread_join(tracer->thread, NULL);
	VEC_EACH(thread, &tracer->threads)
		thread->is_seized = false;
}

void tracer_continue(struct tracer *tracer)
{
	if (!tracer->quit)
		return;
	/* The CPU time of the pause must not go to the next sample. */
	VEC_EACH(thread, &tracer->threads)
		thread->ran_ns = -1;
	tracer->quit = false;
	if (thread_start(&tracer->thread, "lanetop-ptrace", run, tracer) != 0)
		tracer->quit = true;
}

void tracer_free(struct tracer *tracer)
{
	if (!tracer)
		return;
	tracer_suspend(tracer);
	VEC_EACH(sample, &tracer->queue)
		free_sample(sample);
	VEC_FREE(&tracer->queue);
	tracer->host->watch(tracer->host, tracer->ready_fd, NULL, NULL);
	close(tracer->ready_fd);
	VEC_FREE(&tracer->threads);
	free(tracer);
}

void tracer_on_task(struct tracer *tracer, const struct lanetop_task_event *event)
{
	if (event->type == LANETOP_TASK_END)
		emit_samples(tracer, tracer->ready_fd);
	pthread_mutex_lock(&tracer->lock);
	if (event->type == LANETOP_TASK_END)
		VEC_EACH(thread, &tracer->threads)
			thread->has_ended |= thread->task == event->task;
	if (task_event_begins(event))
		(void)VEC_PUSH(&tracer->threads, (struct tracee){ event->task, event->pid,
								  event->tid, .ran_ns = -1 });
	pthread_mutex_unlock(&tracer->lock);
}

void tracer_run(struct tracer *tracer, bool runs)
{
	pthread_mutex_lock(&tracer->lock);
	tracer->runs = runs;
	pthread_mutex_unlock(&tracer->lock);
	emit_samples(tracer, tracer->ready_fd);
}
