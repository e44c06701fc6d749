#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/clocks.h"
#include "common/inspect.h"
#include "thread_poll.h"

#define DUTY 50 /* the looks take at most one part in this many of a CPU */
/* For each such time in which nothing changes, the period grows by its own length. */
#define QUIET_NS (300 * MS)
#define MOST_STRETCH 5
#define MOST_QUEUED_BYTES (16 * 1024 * 1024)

struct request {
	struct request *next;
	int32_t pid, tid;
	bool whole;
};

struct listed {
	struct entry entry; /* a process whose threads are looked for, by pid */
};

struct wait_poller {
	pthread_t thread;
	int64_t period_ns;
	bool guesses;

	/* Its thread's alone. */
	struct table threads, processes;
	size_t most_kept;
	int loadavg_fd;
	long newest_id;
	int64_t round_ns,
		last_change_ns; /* when the last one began, and the last that saw a change */
	char scratch[POLL_STACK_BYTES];

	pthread_mutex_t lock; /* over all that follows; never held while reading */
	pthread_cond_t changed;
	struct request *requests;
	struct observation *queue, **queue_end;
	size_t queued_bytes;
	bool runs, restart, quit;
};

static struct polled_thread *watch_thread(struct wait_poller *poller, int32_t pid, int32_t tid)
{
	struct polled_thread *thread = table_find(&poller->threads, (uint32_t)tid);
	if (!thread && (thread = malloc(sizeof(*thread)))) {
		*thread = (struct polled_thread){ .pid = pid,
						  .tid = tid,
						  .keeps_files =
							  poller->threads.count < poller->most_kept,
						  .makes_guesses = poller->guesses,
						  .fds = { -1, -1, -1 } };
		table_add(&poller->threads, &thread->entry, (uint32_t)tid);
	}
	return thread;
}

static void drop_thread(struct wait_poller *poller, struct polled_thread *thread)
{
	table_remove(&poller->threads, &thread->entry);
	for (int i = 0; i < FILES; i++)
		if (thread->fds[i] >= 0)
			close(thread->fds[i]);
	free(thread);
}

static void drop_process(struct wait_poller *poller, struct listed *process)
{
	table_remove(&poller->processes, &process->entry);
	free(process);
}

/* A thread that was found before the host knew it is reported again: that news may have been
 * dropped. */
static void take_requests(struct wait_poller *poller, struct request *request)
{
	for (struct request *next; request; request = next) {
		struct polled_thread *thread = table_find(&poller->threads, (uint32_t)request->tid);
		if (thread && thread->pid != request->pid)
			drop_thread(poller, thread);
		else if (thread)
			thread->call.sp = thread->timeslices = 0;
		watch_thread(poller, request->pid, request->tid);
		struct listed *process =
			request->whole && !table_find(&poller->processes, (uint32_t)request->pid)
				? malloc(sizeof(*process))
				: NULL;
		if (process) {
			table_add(&poller->processes, &process->entry, (uint32_t)request->pid);
			poller->newest_id = 0;
		}
		next = request->next;
		free(request);
	}
}

/* The last field of loadavg is the newest task's id, so it says when there may be new threads. */
static void find_threads(struct wait_poller *poller)
{
	char text[128];
	reread_text(poller->loadavg_fd, text, sizeof(text));
	long newest_id = strrchr(text, ' ') ? strtol(strrchr(text, ' '), NULL, 10) : 0;
	if (newest_id && newest_id == poller->newest_id)
		return;
	poller->newest_id = newest_id;
	TABLE_EACH(listed, process, &poller->processes) {
		snprintf(text, sizeof(text), "/proc/%d/task", (int)process->entry.key);
		DIR *folder = opendir(text);
		for (const struct dirent *file; folder && (file = readdir(folder));)
			if (file->d_name[0] != '.')
				watch_thread(poller, (int32_t)process->entry.key,
					     (int32_t)strtol(file->d_name, NULL, 10));
		if (folder)
			closedir(folder);
		else
			drop_process(poller, process);
	}
}

static void queue(struct wait_poller *poller, struct observation *observation)
{
	pthread_mutex_lock(&poller->lock);
	*poller->queue_end = observation;
	poller->queue_end = &observation->next;
	poller->queued_bytes += sizeof(*observation) + observation->stack_bytes;
	pthread_mutex_unlock(&poller->lock);
}

/* A change is put halfway between two rounds, which gives each sighting the weight of a period. */
static void poll_round(struct wait_poller *poller, bool restart)
{
	int64_t now_ns = monotonic_ns();
	int64_t changed_ns = restart ? 0 : now_ns - (now_ns - poller->round_ns) / 2;
	poller->round_ns = now_ns;
	poller->last_change_ns = restart ? now_ns : poller->last_change_ns;
	TABLE_EACH(polled_thread, thread, &poller->threads) {
		thread->waiting &= !restart;
		struct observation *observation = thread_poll(thread, poller->scratch);
		if (observation) {
			poller->last_change_ns = now_ns;
			observation->changed_ns = changed_ns;
			queue(poller, observation);
		}
		if (thread->gone)
			drop_thread(poller, thread);
	}
}

/* Each rest is of another length, so that the looks cannot fall in step with the program. */
static struct timespec next_round(const struct wait_poller *poller, int64_t cost_ns)
{
	int64_t stretch =
		MIN(1 + (poller->round_ns - poller->last_change_ns) / QUIET_NS, MOST_STRETCH);
	int64_t period_ns = MIN(MAX(poller->period_ns * stretch, cost_ns * DUTY), SECOND);
	int64_t due_ns = poller->round_ns + period_ns * 3 / 4 +
			 (int64_t)(mix(1, (uint64_t)poller->round_ns) % (uint64_t)(period_ns / 2));
	return (struct timespec){ due_ns / SECOND, due_ns % SECOND };
}

static void *run(void *argument)
{
	struct wait_poller *poller = argument;
	thread_ask_prompt_wakeups();
	int64_t cost_ns = 0;
	pthread_mutex_lock(&poller->lock);
	while (!poller->quit) {
		if (!poller->runs || poller->queued_bytes > MOST_QUEUED_BYTES) {
			pthread_cond_wait(&poller->changed, &poller->lock);
			continue;
		}
		struct request *requests = poller->requests;
		bool restart = poller->restart;
		poller->requests = NULL;
		poller->restart = false;
		pthread_mutex_unlock(&poller->lock);
		int64_t before_ns = own_cpu_ns();
		take_requests(poller, requests);
		find_threads(poller);
		poll_round(poller, restart);
		/* Smoothed: a rest that followed what the last round saw would bias the figures. */
		cost_ns += (own_cpu_ns() - before_ns - cost_ns) / 8;
		struct timespec due = next_round(poller, cost_ns);
		pthread_mutex_lock(&poller->lock);
		while (!poller->quit && !poller->restart &&
		       pthread_cond_clockwait(&poller->changed, &poller->lock, CLOCK_MONOTONIC,
					      &due) == 0)
			;
	}
	pthread_mutex_unlock(&poller->lock);
	return NULL;
}

static void release(struct wait_poller *poller)
{
	take_requests(poller, poller->requests);
	TABLE_EACH(polled_thread, thread, &poller->threads)
		drop_thread(poller, thread);
	TABLE_EACH(listed, process, &poller->processes)
		drop_process(poller, process);
	for (struct observation *observation = poller->queue, *next; observation;
	     observation = next) {
		next = observation->next;
		free(observation);
	}
	if (poller->loadavg_fd >= 0)
		close(poller->loadavg_fd);
	free(poller);
}

struct wait_poller *wait_poller_new(int64_t period_ns, bool guesses)
{
	struct wait_poller *poller = calloc(1, sizeof(*poller));
	if (!poller)
		return NULL;
	poller->most_kept = (size_t)getdtablesize() / 16;
	poller->period_ns = period_ns;
	poller->guesses = guesses;
	poller->loadavg_fd = open("/proc/loadavg", O_RDONLY | O_CLOEXEC);
	poller->queue_end = &poller->queue;
	pthread_mutex_init(&poller->lock, NULL);
	pthread_cond_init(&poller->changed, NULL);
	int err = start_reader(&poller->thread, "lanetop-waits", run, poller);
	if (!err)
		return poller;
	release(poller);
	errno = err;
	return NULL;
}

void wait_poller_free(struct wait_poller *poller)
{
	if (!poller)
		return;
	pthread_mutex_lock(&poller->lock);
	poller->quit = true;
	pthread_cond_signal(&poller->changed);
	pthread_mutex_unlock(&poller->lock);
	pthread_join(poller->thread, NULL);
	release(poller);
}

void wait_poller_watch(struct wait_poller *poller, int32_t pid, int32_t tid, bool whole)
{
	struct request *request = malloc(sizeof(*request));
	if (!request)
		return;
	pthread_mutex_lock(&poller->lock);
	*request = (struct request){ poller->requests, pid, tid, whole };
	poller->requests = request;
	pthread_mutex_unlock(&poller->lock);
}

void wait_poller_run(struct wait_poller *poller, bool runs)
{
	pthread_mutex_lock(&poller->lock);
	poller->runs = poller->restart = runs;
	pthread_cond_signal(&poller->changed);
	pthread_mutex_unlock(&poller->lock);
}

struct observation *wait_poller_take(struct wait_poller *poller)
{
	pthread_mutex_lock(&poller->lock);
	struct observation *observations = poller->queue;
	if (poller->queued_bytes > MOST_QUEUED_BYTES)
		pthread_cond_signal(&poller->changed);
	poller->queue = NULL;
	poller->queue_end = &poller->queue;
	poller->queued_bytes = 0;
	pthread_mutex_unlock(&poller->lock);
	return observations;
}
