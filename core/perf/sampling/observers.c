/* An observer looks at the records of its CPU while they are in the rings, and leaves them there.
 */
#include "perf/sampling/observers.h"

#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "base/system.h"
#include "perf/decode/capture.h"
#include "runtimes/late_observation.h"

#define RINGS 2
#define URGENT_NICE (-15)
#define MOST_WAITING 20000
#define MOST_STRANGERS 1024
/* A thread is taken to be where a record shows it for this long. */
#define PROMPT_NS (250 * US)

static const enum stream streams[RINGS] = { STREAM_SAMPLES, STREAM_SPARE };

struct observer {
	struct observers *all;
	size_t cpu_index;
	pthread_t thread;
	bool is_started;
	int epoll_fd;
	struct ring rings[RINGS];
	uint64_t positions[RINGS]; /* how far each ring has been looked at */
	struct map strangers;      /* the processes without a runtime that have been sampled */
	/* The newest result of this round. The thread's next record is often of the same moment. */
	struct observation *last;
	int32_t last_tid;
	struct registers last_registers;
	uint64_t unwrapped[RING_LARGEST_RECORD_BYTES / sizeof(uint64_t)];
};

struct waiting {
	int64_t time_ns;
	int32_t tid;
	struct observation *observation;
};

struct observers {
	const id_list *cpus;
	struct drain *drain;
	struct runtimes *runtimes;
	int quit_fd;
	pthread_mutex_t lock; /* guards `waiting` */
	struct map waiting;
	struct observer list[];
};

static uint64_t key_of(int32_t tid, int64_t time_ns)
{
	return hash_number((uint32_t)tid, (uint64_t)time_ns);
}

static void hand_over(struct observers *all, const struct record_origin *origin,
		      const struct observation *observation)
{
	pthread_mutex_lock(&all->lock);
	struct waiting *entry =
		all->waiting.count < MOST_WAITING
			? map_find_or_allocate(&all->waiting, key_of(origin->tid, origin->time_ns),
					       sizeof(*entry))
			: NULL;
	if (entry && !entry->observation)
		*entry = (struct waiting){ origin->time_ns, origin->tid,
					   observation_copy(observation) };
	pthread_mutex_unlock(&all->lock);
}

/* The collector finds a new process's runtime only when it gets one of its stacks. */
static void note_stranger(struct observer *observer, int32_t pid)
{
	if (observer->strangers.count > MOST_STRANGERS)
		map_free(&observer->strangers);
	struct map_slot *slot = map_insert(&observer->strangers, (uint32_t)pid);
	if (slot && ++slot->number <= 64 && !(slot->number & (slot->number - 1)))
		drain_hurry(observer->all->drain);
}

static void observe(struct observer *observer, const struct perf_event_header *header,
		    enum stream stream)
{
	struct observers *all = observer->all;
	struct record_origin origin = record_origin(header);
	if (!runtimes_has(all->runtimes, origin.pid)) {
		note_stranger(observer, origin.pid);
		return;
	}
	struct perf_event_attr attr = { .sample_type = drain_sample_type(all->drain, origin.id),
					.sample_regs_user = arch_native.perf_mask };
	struct sample sample;
	struct registers registers = { 0 };
	if (!attr.sample_type || !record_decode_sample(header, &attr, &sample) || !sample.stack ||
	    sample_registers(&sample, &attr, &arch_native, &registers) != &arch_native)
		return;
	struct thread_copy thread = { origin.tid,
				      &arch_native,
				      &registers,
				      { registers.values[arch_native.sp], sample.stack,
					sample.stack_bytes },
				      stream == STREAM_SPARE };
	bool is_same = observer->last && observer->last_tid == origin.tid &&
		       memcmp(&registers, &observer->last_registers, sizeof(registers)) == 0;
	if (!is_same) {
		free(observer->last);
		observer->last = clock_now_ns() - origin.time_ns <= PROMPT_NS
					 ? runtimes_observe(all->runtimes, origin.pid, &thread)
					 : late_observation(all->runtimes, origin.pid, &thread);
		observer->last_tid = origin.tid;
		observer->last_registers = registers;
	}
	if (observer->last)
		hand_over(all, &origin, observer->last);
}

/* The drain may have given a record's room back already, but the kernel reuses the oldest first. */
static void look_at_ring(struct observer *observer, size_t index)
{
	const struct ring *ring = &observer->rings[index];
	uint64_t *position = &observer->positions[index];
	uint64_t head = __atomic_load_n(ring->head, __ATOMIC_ACQUIRE);
	if (head - *position > ring->size_bytes / 2)
		*position = head;
	while (*position < head) {
		const struct perf_event_header *header =
			ring_record_at(ring, *position, observer->unwrapped);
		if (header->type == PERF_RECORD_SAMPLE)
			observe(observer, header, streams[index]);
		*position += MAX(header->size, sizeof(*header));
	}
	*position = head;
	if (head - __atomic_load_n(ring->tail, __ATOMIC_RELAXED) > ring->size_bytes / 3)
		drain_hurry(observer->all->drain);
}

/*
 * Root gets the lowest real-time priority. From Linux 6.12 on, any other user's thread runs sooner
 * if it asks for a short time slice.
 */
static void ask_to_run_at_once(int cpu)
{
	cpu_set_t only;
	CPU_ZERO(&only);
	CPU_SET((size_t)cpu, &only);
	sched_setaffinity(0, sizeof(only), &only);
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 }) == 0)
		return;
	setpriority(PRIO_PROCESS, (id_t)gettid(), URGENT_NICE);
	thread_ask_short_slice();
}

static void *run(void *argument)
{
	struct observer *observer = argument;
	ask_to_run_at_once(observer->all->cpus->items[observer->cpu_index]);
	for (;;) {
		struct epoll_event events[RINGS + 1];
		int count = epoll_wait(observer->epoll_fd, events, COUNT_OF(events), -1);
		for (int i = 0; i < count; i++)
			if (events[i].data.fd == observer->all->quit_fd)
				return NULL;
		for (size_t i = 0; i < RINGS; i++)
			if (observer->rings[i].data)
				look_at_ring(observer, i);
		free(observer->last);
		observer->last = NULL;
	}
}

static bool watch(const struct observer *observer, int fd)
{
	struct epoll_event event = { .events = EPOLLIN, .data.fd = fd };
	return epoll_ctl(observer->epoll_fd, EPOLL_CTL_ADD, fd, &event) == 0;
}

static bool start(struct observers *all, struct observer *observer)
{
	observer->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	bool is_ready = watch(observer, all->quit_fd);
	for (size_t i = 0; is_ready && i < RINGS; i++) {
		struct ring ring =
			drain_lend_ring(all->drain, SLOT_OF(streams[i], observer->cpu_index));
		observer->rings[i] = ring;
		observer->positions[i] = ring.data ? *ring.head : 0;
		is_ready = !ring.data || watch(observer, ring.fd);
	}
	return observer->is_started = is_ready && thread_start(&observer->thread, "lanetop-observe",
							       run, observer) == 0;
}

struct observers *observers_start(const id_list *cpus, struct drain *drain,
				  struct runtimes *runtimes)
{
	struct observers *all = calloc(1, sizeof(*all) + cpus->count * sizeof(struct observer));
	if (!all)
		return NULL;
	*all = (struct observers){ cpus, drain, runtimes, wakeup_open(),
				   .lock = PTHREAD_MUTEX_INITIALIZER };
	/* An event that is opened later may be the first of its stream. */
	for (size_t i = 0; i < RINGS; i++)
		drain_open_rings(drain, streams[i]);
	bool has_all = true;
	for (size_t i = 0; i < cpus->count; i++) {
		all->list[i].all = all;
		all->list[i].cpu_index = i;
		all->list[i].epoll_fd = -1;
		has_all = has_all && start(all, &all->list[i]);
	}
	if (!has_all)
		observers_stop(all);
	return has_all ? all : NULL;
}

void observers_stop(struct observers *observers)
{
	if (!observers)
		return;
	wakeup_signal(observers->quit_fd);
	for (size_t i = 0; i < observers->cpus->count; i++) {
		struct observer *observer = &observers->list[i];
		if (observer->is_started)
			pthread_join(observer->thread, NULL);
		file_close(&observer->epoll_fd);
		map_free(&observer->strangers);
	}
	drain_take_rings_back(observers->drain);
	observers_forget(observers, INT64_MAX);
	map_free(&observers->waiting);
	file_close(&observers->quit_fd);
	free(observers);
}

struct observation *observers_take(struct observers *observers, const struct record_origin *origin)
{
	uint64_t key = key_of(origin->tid, origin->time_ns);
	pthread_mutex_lock(&observers->lock);
	SCOPED_FREE struct waiting *entry = map_pointer(&observers->waiting, key);
	map_remove(&observers->waiting, key);
	pthread_mutex_unlock(&observers->lock);
	return entry ? entry->observation : NULL;
}

void observers_forget(struct observers *observers, int64_t until_ns)
{
	pthread_mutex_lock(&observers->lock);
	MAP_EACH_POINTER(struct waiting, entry, &observers->waiting)
		if (entry->time_ns <= until_ns) {
			map_remove(&observers->waiting, key_of(entry->tid, entry->time_ns));
			free(entry->observation);
			free(entry);
		}
	pthread_mutex_unlock(&observers->lock);
}
