/* The thread that polls every thread of the target in rounds, and queues what has changed. */
#include "wait_poller.h"

#include "base/map.h"
#include "base/period.h"
#include "base/procfs.h"
#include "base/system.h"
#include "common/inspect.h"

#define DUTY 50 /* polling may use 1/50 of a CPU */
/* While nothing changes, the period is stretched: to twice its length after 300 ms, and so on. */
#define QUIET_NS (300 * MS)
#define MOST_STRETCH 5
#define MOST_QUEUED_BYTES (16 * MIB)

struct request {
	int32_t pid, tid;
	bool whole_process;
};

typedef VEC(struct request) request_list;

struct wait_poller {
	const struct lanetop_host *host;
	pthread_t thread;
	int64_t period_ns;
	bool makes_guesses, is_started;

	/* These observations have left the queue, and are not due yet. [the host's thread] */
	struct observation *taken;

	/* Only the poller's own thread uses these members. */
	struct map threads;
	id_list processes; /* the processes in which new threads are looked for */
	size_t most_kept;  /* how many threads may keep their files open */
	int loadavg_fd;
	int64_t newest_id;
	int64_t round_ns;       /* when the last round began */
	int64_t last_change_ns; /* when the last round that saw a change began */
	char scratch[POLL_STACK_BYTES];

	/* The lock guards the members below it. It is never held while /proc is read. */
	pthread_mutex_t lock;
	pthread_cond_t changed;
	request_list requests;
	struct observation *queue, **queue_end;
	size_t queued_bytes;
	bool runs, restart, hurries, quit, only_long_waits;
};

static void watch_thread(struct wait_poller *poller, int32_t pid, int32_t tid)
{
	struct polled_thread *thread =
		map_find_or_allocate(&poller->threads, (uint32_t)tid, sizeof(*thread));
	if (thread && !thread->tid)
		*thread = (struct polled_thread){
			pid, tid, .keeps_files = poller->threads.count <= poller->most_kept,
			.makes_guesses = poller->makes_guesses, .fds = { -1, -1, -1 }
		};
}

static void drop_thread(struct wait_poller *poller, struct polled_thread *thread)
{
	map_remove(&poller->threads, (uint32_t)thread->tid);
	for (int i = 0; i < THREAD_FILES; i++)
		file_close(&thread->fds[i]);
	free(thread);
}

/*
 * If the poller found a thread before the host did, the thread's wait is reported again, because
 * the plugin may have dropped the first observation.
 */
static void apply_request(struct wait_poller *poller, const struct request *request)
{
	struct polled_thread *thread = map_pointer(&poller->threads, (uint32_t)request->tid);
	if (thread && thread->pid != request->pid)
		drop_thread(poller, thread);
	else if (thread)
		thread->call.sp = thread->timeslices = 0;
	watch_thread(poller, request->pid, request->tid);
	if (request->whole_process && !id_list_has(&poller->processes, request->pid) &&
	    VEC_PUSH(&poller->processes, request->pid))
		poller->newest_id = 0;
}

/* Returns false if the process has gone. */
static bool watch_process(struct wait_poller *poller, int32_t pid)
{
	SCOPED_VEC id_list tids = { 0 };
	int err = procfs_list_threads(pid, &tids);
	VEC_EACH(tid, &tids)
		watch_thread(poller, pid, *tid);
	return !err;
}

/* The threads are listed only when some task has been created since the last time. */
static void find_threads(struct wait_poller *poller)
{
	int64_t newest_id = procfs_reread_newest_id(poller->loadavg_fd);
	if (newest_id && newest_id == poller->newest_id)
		return;
	poller->newest_id = newest_id;
	VEC_KEEP_IF(pid, &poller->processes, watch_process(poller, *pid));
}

static void queue(struct wait_poller *poller, struct observation *observation)
{
	pthread_mutex_lock(&poller->lock);
	*poller->queue_end = observation;
	poller->queue_end = &observation->next;
	poller->queued_bytes += sizeof(*observation) + observation->stack_bytes;
	pthread_mutex_unlock(&poller->lock);
}

/* A change is dated halfway between two rounds, so that each observation stands for one period. */
static void poll_round(struct wait_poller *poller, bool restart, bool only_long_waits)
{
	int64_t now_ns = clock_now_ns();
	int64_t changed_ns = restart ? 0 : now_ns - (now_ns - poller->round_ns) / 2;
	poller->round_ns = now_ns;
	/* While only polls can find a wait, the period is not stretched. */
	poller->last_change_ns = restart || only_long_waits ? now_ns : poller->last_change_ns;
	MAP_EACH_POINTER(struct polled_thread, thread, &poller->threads) {
		thread->is_waiting &= !restart;
		struct observation *observation =
			thread_poll(poller->host, thread, only_long_waits, poller->scratch);
		if (observation) {
			poller->last_change_ns = now_ns;
			observation->changed_ns = changed_ns;
			queue(poller, observation);
		}
		if (thread->is_gone)
			drop_thread(poller, thread);
	}
}

/* The period varies at random, so that the polls cannot fall in step with the program. */
static int64_t next_round_ns(const struct wait_poller *poller, int64_t cost_ns)
{
	int64_t stretch =
		MIN(1 + (poller->round_ns - poller->last_change_ns) / QUIET_NS, MOST_STRETCH);
	int64_t period_ns = MIN(MAX(poller->period_ns * stretch, cost_ns * DUTY), SECOND);
	return poller->round_ns + period_next_wait_ns(period_ns, (uint64_t)poller->round_ns);
}

static void *run(void *argument)
{
	struct wait_poller *poller = argument;
	inspect_ask_prompt_wakeups();
	int64_t cost_ns = 0;
	pthread_mutex_lock(&poller->lock);
	while (!poller->quit) {
		if (!poller->runs || poller->queued_bytes > MOST_QUEUED_BYTES) {
			pthread_cond_wait(&poller->changed, &poller->lock);
			continue;
		}
		SCOPED_VEC request_list requests = poller->requests;
		bool restart = poller->restart;
		bool only_long_waits = poller->only_long_waits;
		poller->requests = (request_list){ 0 };
		poller->restart = poller->hurries = false;
		pthread_mutex_unlock(&poller->lock);
		int64_t before_ns = clock_thread_cpu_ns();
		VEC_EACH(request, &requests)
			apply_request(poller, request);
		find_threads(poller);
		poll_round(poller, restart, only_long_waits);
		/*
		 * The cost is smoothed. If the pause after a round depended on what that round saw,
		 * the figures would be biased.
		 */
		cost_ns += (clock_thread_cpu_ns() - before_ns - cost_ns) / 8;
		int64_t due_ns = next_round_ns(poller, cost_ns);
		pthread_mutex_lock(&poller->lock);
		while (!poller->quit && !poller->restart && !poller->hurries &&
		       thread_wait_until(&poller->changed, &poller->lock, due_ns))
			;
	}
	pthread_mutex_unlock(&poller->lock);
	return NULL;
}

int wait_poller_new(const struct lanetop_host *host, int64_t period_ns, bool makes_guesses,
		    struct wait_poller **out)
{
	struct wait_poller *poller = *out = calloc(1, sizeof(*poller));
	if (!poller)
		return -ENOMEM;
	poller->most_kept = (size_t)getdtablesize() / 16;
	poller->host = host;
	poller->period_ns = period_ns;
	poller->makes_guesses = makes_guesses;
	poller->loadavg_fd = open("/proc/loadavg", O_RDONLY | O_CLOEXEC);
	poller->queue_end = &poller->queue;
	pthread_mutex_init(&poller->lock, NULL);
	pthread_cond_init(&poller->changed, NULL);
	int err = thread_start(&poller->thread, "lanetop-waits", run, poller);
	poller->is_started = !err;
	return err;
}

void wait_poller_free(struct wait_poller *poller)
{
	if (!poller)
		return;
	pthread_mutex_lock(&poller->lock);
	poller->quit = true;
	pthread_cond_signal(&poller->changed);
	pthread_mutex_unlock(&poller->lock);
	if (poller->is_started)
		pthread_join(poller->thread, NULL);
	MAP_EACH_POINTER(struct polled_thread, thread, &poller->threads)
		drop_thread(poller, thread);
	map_free(&poller->threads);
	VEC_FREE(&poller->processes);
	VEC_FREE(&poller->requests);
	for (struct observation *left;
	     (left = wait_poller_next(poller, INT64_MAX, &(int64_t){ 0 }));)
		observation_free(left);
	file_close(&poller->loadavg_fd);
	free(poller);
}

void wait_poller_watch(struct wait_poller *poller, int32_t pid, int32_t tid, bool whole_process)
{
	pthread_mutex_lock(&poller->lock);
	(void)VEC_PUSH(&poller->requests, (struct request){ pid, tid, whole_process });
	pthread_mutex_unlock(&poller->lock);
}

void wait_poller_run(struct wait_poller *poller, bool runs)
{
	pthread_mutex_lock(&poller->lock);
	poller->runs = poller->restart = runs;
	pthread_cond_signal(&poller->changed);
	pthread_mutex_unlock(&poller->lock);
}

void wait_poller_choose(struct wait_poller *poller, bool only_long_waits)
{
	pthread_mutex_lock(&poller->lock);
	poller->only_long_waits = only_long_waits;
	poller->hurries = true;
	pthread_cond_signal(&poller->changed);
	pthread_mutex_unlock(&poller->lock);
}

struct observation *wait_poller_next(struct wait_poller *poller, int64_t until_ns,
				     int64_t *quiet_until_ns)
{
	if (!poller->taken) {
		pthread_mutex_lock(&poller->lock);
		if (poller->queued_bytes > MOST_QUEUED_BYTES)
			pthread_cond_signal(&poller->changed);
		poller->taken = poller->queue;
		poller->queue = NULL;
		poller->queue_end = &poller->queue;
		poller->queued_bytes = 0;
		pthread_mutex_unlock(&poller->lock);
	}
	struct observation *oldest = poller->taken;
	if (!oldest || oldest->time_ns > until_ns) {
		*quiet_until_ns = oldest ? oldest->time_ns - 1 : clock_now_ns();
		return NULL;
	}
	poller->taken = oldest->next;
	return oldest;
}
