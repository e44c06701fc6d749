#include "tracer.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "common/clocks.h"
#include "common/inspect.h"
#include "ptrace_stop.h"

#define MOST_FREQUENCY_HZ 251
#define MOST_QUEUED 256
#define STOP_POLL_NS 20000
#define DUTY 10 /* looking at the threads takes at most one part in this many of a CPU */

struct tracee {
	uint32_t task;
	int32_t pid, tid;
	int64_t ran_ns; /* at its last sample or look; -1 before the first */
	bool seized, is_our_child, ended;
};

struct sample {
	struct sample *next;
	int64_t time_ns, weight_ns;
	struct lanetop_unwind_input input;
	char stack[];
};

struct tracer {
	const struct lanetop_host *host;
	int64_t period_ns;
	pthread_t thread;
	int ready_fd;
	char stack[PTRACE_STACK_BYTES];

	pthread_mutex_t lock; /* over all that follows; never held while waiting */
	struct tracee *threads;
	size_t count, capacity;
	struct sample *queue, **queue_end;
	size_t queued, dropped;
	bool runs, quit, refused;
};

static const char *read_file(const struct tracee *thread, const char *file, char *text,
			     size_t text_bytes)
{
	read_task_file(thread->pid, thread->tid, file, text, text_bytes);
	return text;
}

static int64_t read_ran_ns(const struct tracee *thread)
{
	char text[128];
	return strtoll(read_file(thread, "schedstat", text, sizeof(text)), NULL, 10);
}

/* A sleeper is left alone: a stop would make its system call fail. */
static void stop_if_running(struct tracer *tracer, struct tracee *thread)
{
	char text[512];
	const char *name_end = strrchr(read_file(thread, "stat", text, sizeof(text)), ')');
	if (!name_end || strncmp(name_end, ") R ", strlen(") R ")) != 0)
		return;
	thread->is_our_child = thread->tid == thread->pid &&
			       strtol(name_end + strlen(") R "), NULL, 10) == getpid();
	if (thread->ran_ns < 0)
		thread->ran_ns = read_ran_ns(thread);
	int err = ptrace_stop_begin(thread->tid);
	thread->seized = !err;
	/* It is also refused for a thread that is just exiting. */
	if (err == -EPERM && read_ran_ns(thread) - thread->ran_ns > 8 * tracer->period_ns &&
	    !tracer->refused) {
		tracer->refused = true;
		eventfd_write(tracer->ready_fd, 1);
	}
}

/* A sample stands for the CPU time since the thread's last one, unless that was long ago. */
static void take_if_stopped(struct tracer *tracer, struct tracee *thread)
{
	struct lanetop_unwind_input input = { .size = sizeof(input), .task = thread->task };
	int err = ptrace_stop_finish(thread->tid, thread->is_our_child, &input, tracer->stack);
	thread->seized = err == -EAGAIN;
	int64_t ran_ns = err ? 0 : read_ran_ns(thread);
	if (ran_ns <= thread->ran_ns)
		return;
	struct sample *taken =
		tracer->queued < MOST_QUEUED ? malloc(sizeof(*taken) + input.memory_bytes) : NULL;
	if (taken) {
		*taken = (struct sample){
			NULL, monotonic_ns(),
			MIN(ran_ns - thread->ran_ns, MAX(4 * tracer->period_ns, SECOND / 20)), input
		};
		taken->input.memory = memcpy(taken->stack, tracer->stack, input.memory_bytes);
		*tracer->queue_end = taken;
		tracer->queue_end = &taken->next;
		tracer->queued++;
		eventfd_write(tracer->ready_fd, 1);
	}
	tracer->dropped += !taken;
	thread->ran_ns = ran_ns;
}

/* Returns whether a thread has yet to stop. */
static bool visit_threads(struct tracer *tracer, bool starts_round)
{
	bool waiting = false;
	for (size_t i = 0; i < tracer->count; i++) {
		struct tracee *thread = &tracer->threads[i];
		if (starts_round && tracer->runs && !tracer->quit && !thread->seized &&
		    !thread->ended)
			stop_if_running(tracer, thread);
		if (thread->seized)
			take_if_stopped(tracer, thread);
		waiting |= thread->seized;
		if (thread->ended && !thread->seized)
			tracer->threads[i--] = tracer->threads[--tracer->count];
	}
	return waiting;
}

/* When this thread ends, the kernel frees whatever it still has seized. */
static void *run(void *argument)
{
	struct tracer *tracer = argument;
	int64_t poll_ns = STOP_POLL_NS;
	thread_ask_prompt_wakeups();
	for (int64_t due_ns = 0;;) {
		int64_t start_ns = monotonic_ns();
		int64_t used_ns = own_cpu_ns();
		pthread_mutex_lock(&tracer->lock);
		bool waiting = visit_threads(tracer, start_ns >= due_ns);
		bool quit = tracer->quit;
		pthread_mutex_unlock(&tracer->lock);
		if (quit)
			return NULL;
		int64_t end_ns = monotonic_ns();
		if (start_ns >= due_ns) {
			due_ns = start_ns +
				 MIN(MAX(tracer->period_ns, (own_cpu_ns() - used_ns) * DUTY),
				     SECOND);
			poll_ns = STOP_POLL_NS;
		}
		poll_ns = MIN(poll_ns * 3 / 2, SECOND / 4000);
		nanosleep(&(struct timespec){ 0, MIN(waiting ? poll_ns : MAX(due_ns - end_ns, 0),
						     SECOND / 20) },
			  NULL);
	}
}

static uint32_t declare(const struct lanetop_host *host, uint32_t task)
{
	return host->track(host, &(struct lanetop_track){ .size = sizeof(struct lanetop_track),
							  .kind = LANETOP_TRACK_SAMPLES,
							  .name = "cpu-clock",
							  .role = LANETOP_ROLE_SAMPLE,
							  .unit = "ns",
							  .task = task,
							  .estimated = 1 });
}

static void emit_samples(void *user, int32_t fd)
{
	struct tracer *tracer = user;
	const struct lanetop_host *host = tracer->host;
	const struct lanetop_stacks *stacks = host->extension(host, LANETOP_EXTENSION_STACKS);
	eventfd_read(fd, &(eventfd_t){ 0 });
	pthread_mutex_lock(&tracer->lock);
	struct sample *taken = tracer->queue;
	struct lanetop_record lost = { .size = sizeof(lost),
				       .type = LANETOP_RECORD_LOST,
				       .time_ns = monotonic_ns(),
				       .until_ns = monotonic_ns(),
				       .value = (double)tracer->dropped,
				       .track = declare(host, 0) };
	bool refused = tracer->refused;
	tracer->queue = NULL;
	tracer->queue_end = &tracer->queue;
	tracer->queued = tracer->dropped = 0;
	pthread_mutex_unlock(&tracer->lock);

	for (struct sample *next; taken; taken = next) {
		struct lanetop_record sample = { .size = sizeof(sample),
						 .type = LANETOP_RECORD_SAMPLE,
						 .time_ns = taken->time_ns,
						 .value = (double)taken->weight_ns,
						 .track = declare(host, taken->input.task),
						 .stack = stacks->unwind(host, &taken->input) };
		host->emit(host, &sample, 1);
		next = taken->next;
		free(taken);
	}
	if (lost.value > 0)
		host->emit(host, &lost, 1);
	if (refused)
		host->note(
			host, LANETOP_ROLE_SAMPLE,
			"ptrace is refused for some threads, or a debugger has them; let lanetop "
			"launch the program, or run `sudo sysctl kernel.yama.ptrace_scope=0`.");
}

struct tracer *tracer_new(const struct lanetop_host *host, int64_t frequency_hz)
{
	struct tracer *tracer = calloc(1, sizeof(*tracer));
	if (!tracer)
		return NULL;
	tracer->host = host;
	tracer->period_ns = SECOND / MIN(frequency_hz, MOST_FREQUENCY_HZ);
	tracer->ready_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	tracer->queue_end = &tracer->queue;
	pthread_mutex_init(&tracer->lock, NULL);
	int err = -host->watch(host, tracer->ready_fd, emit_samples, tracer);
	err = err ? err : start_reader(&tracer->thread, "lanetop-ptrace", run, tracer);
	if (!err) {
		declare(host, 0);
		return tracer;
	}
	close(tracer->ready_fd);
	free(tracer);
	errno = err;
	return NULL;
}

void tracer_free(struct tracer *tracer)
{
	if (!tracer)
		return;
	pthread_mutex_lock(&tracer->lock);
	tracer->quit = true;
	pthread_mutex_unlock(&tracer->lock);
	pthread_join(tracer->thread, NULL);
	for (struct sample *taken = tracer->queue, *next; taken; taken = next) {
		next = taken->next;
		free(taken);
	}
	tracer->host->watch(tracer->host, tracer->ready_fd, NULL, NULL);
	close(tracer->ready_fd);
	free(tracer->threads);
	free(tracer);
}

void tracer_on_task(struct tracer *tracer, const struct lanetop_task_event *event)
{
	bool begins = event->type == LANETOP_TASK_FOUND || event->type == LANETOP_TASK_BORN;
	if (event->type == LANETOP_TASK_END)
		emit_samples(tracer, tracer->ready_fd);
	pthread_mutex_lock(&tracer->lock);
	for (size_t i = 0; event->type == LANETOP_TASK_END && i < tracer->count; i++)
		tracer->threads[i].ended |= tracer->threads[i].task == event->task;
	struct tracee *more =
		begins && tracer->count == tracer->capacity
			? realloc(tracer->threads, (tracer->capacity * 2 + 8) * sizeof(*more))
			: NULL;
	if (more) {
		tracer->threads = more;
		tracer->capacity = tracer->capacity * 2 + 8;
	}
	if (begins && tracer->count < tracer->capacity)
		tracer->threads[tracer->count++] =
			(struct tracee){ event->task, event->pid, event->tid, .ran_ns = -1 };
	pthread_mutex_unlock(&tracer->lock);
}

void tracer_run(struct tracer *tracer, bool runs)
{
	pthread_mutex_lock(&tracer->lock);
	tracer->runs = runs;
	pthread_mutex_unlock(&tracer->lock);
	emit_samples(tracer, tracer->ready_fd);
}
