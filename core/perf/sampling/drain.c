#include "perf/sampling/drain.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/error.h"
#include "base/map.h"
#include "base/system.h"

#define FIRST_PERIOD_MS 4
#define PERIOD_MS 100
#define URGENT_NICE (-15)
/* A record is stamped before it is written, so the newest moment may not be complete. */
#define SETTLE_NS (200 * US)
#define SPARE_QUEUE_BYTES MIB
#define LONG_QUEUE_BYTES (24 * MIB)
#define FULL_QUEUE_BYTES (32 * MIB)

struct slot {
	const struct ring *ring;
	size_t largest_bytes;
	bool is_spare;
	struct buffer queue;
	int64_t last_ns;
	uint64_t full_at; /* where in the ring records may be missing, or 0 */
	int64_t full_until_ns;
};

struct drain {
	pthread_t thread;
	bool started;
	int epoll_fd, quit_fd, ready_fd;
	atomic_ullong stacks_dropped;

	pthread_mutex_t lock; /* over all that follows */
	struct map sample_types;
	size_t queued_bytes;
	int64_t horizon_ns, taken_ns;
	uint64_t unwrapped[(UINT16_MAX + 1) / sizeof(uint64_t)];
	size_t count;
	struct slot slots[];
};

static const struct perf_event_header *record_at(struct drain *drain, const struct ring *ring,
						 uint64_t position)
{
	size_t offset = position & (ring->size_bytes - 1);
	const struct perf_event_header *header =
		(const struct perf_event_header *)(ring->data + offset);
	size_t first_bytes = ring->size_bytes - offset;
	if (header->size <= first_bytes)
		return header;
	memcpy(drain->unwrapped, header, first_bytes);
	memcpy((char *)drain->unwrapped + first_bytes, ring->data, header->size - first_bytes);
	return (const struct perf_event_header *)drain->unwrapped;
}

static void *extend(struct drain *drain, struct slot *slot, size_t size_bytes)
{
	drain->queued_bytes += size_bytes;
	return buffer_extend(&slot->queue, size_bytes);
}

/* The ring reserves the whole size that was asked for; the stack is the record's last field. */
static void queue_shortened(struct drain *drain, struct slot *slot,
			    const struct perf_event_header *header, const struct sample *sample)
{
	uint64_t used_bytes = sample->stack_bytes & ~(uint64_t)7;
	if (drain->queued_bytes > LONG_QUEUE_BYTES) {
		used_bytes = 0;
		drain->stacks_dropped++;
	}
	size_t head_bytes = (size_t)(sample->stack - (const uint8_t *)header);
	size_t size_bytes = head_bytes + (used_bytes ? used_bytes + sizeof(used_bytes) : 0);
	char *copy = extend(drain, slot, size_bytes);
	if (!copy)
		return;
	memcpy(copy, header, head_bytes + used_bytes);
	((struct perf_event_header *)copy)->size = (uint16_t)size_bytes;
	memcpy(copy + head_bytes - sizeof(used_bytes), &used_bytes, sizeof(used_bytes));
	memcpy(copy + size_bytes - sizeof(used_bytes), &used_bytes, sizeof(used_bytes));
}

static void queue_record(struct drain *drain, struct slot *slot,
			 const struct perf_event_header *header, uint64_t id)
{
	uint64_t sample_type =
		header->type == PERF_RECORD_SAMPLE ? map_number(&drain->sample_types, id) : 0;
	struct sample sample;
	if (sample_type &&
	    record_decode_sample(header, record_layout_of_ours(sample_type), &sample) &&
	    sample.stack) {
		queue_shortened(drain, slot, header, &sample);
		return;
	}
	void *copy = extend(drain, slot, header->size);
	if (copy)
		memcpy(copy, header, header->size);
}

/* The kernel reports a loss only afterwards; those who follow states must hear at its start. */
static void queue_full_mark(struct drain *drain, struct slot *slot, uint64_t position)
{
	if (!slot->full_at || position < slot->full_at)
		return;
	struct full_record mark = { { RECORD_RING_FULL, 0, sizeof(mark) },
				    slot->full_until_ns,
				    { .time_ns = slot->last_ns } };
	queue_record(drain, slot, &mark.header, 0);
	slot->full_at = 0;
}

/* Later records stay in the ring, so the queue never holds what cannot be merged yet. */
static void empty_ring(struct drain *drain, struct slot *slot, int64_t horizon_ns)
{
	const struct ring *ring = slot->ring;
	uint64_t start = ring->page->data_tail;
	uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	uint64_t tail = start;
	while (tail < head) {
		const struct perf_event_header *header = record_at(drain, ring, tail);
		struct record_origin origin = record_origin(header);
		if (origin.time_ns > horizon_ns)
			break;
		/* What was left in a spare ring is too old to be merged. */
		if (!slot->is_spare || origin.time_ns >= drain->taken_ns ||
		    header->type != PERF_RECORD_SAMPLE)
			queue_record(drain, slot, header, origin.id);
		slot->last_ns = origin.time_ns;
		tail += MAX(header->size, sizeof(*header));
		queue_full_mark(drain, slot, tail);
	}
	head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	__atomic_store_n(&ring->page->data_tail, tail, __ATOMIC_RELEASE);
	if (head - start + slot->largest_bytes > ring->size_bytes) {
		slot->full_at = slot->full_at ? slot->full_at : head;
		slot->full_until_ns = clock_now_ns();
		queue_full_mark(drain, slot, tail);
	}
}

static bool has_room(const struct drain *drain, const struct slot *slot)
{
	return !slot->is_spare ||
	       (slot->queue.size < SPARE_QUEUE_BYTES && drain->queued_bytes < LONG_QUEUE_BYTES / 2);
}

static void empty_rings(struct drain *drain, int64_t horizon_ns)
{
	for (size_t i = 0; i < drain->count; i++)
		if (drain->slots[i].ring && has_room(drain, &drain->slots[i]))
			empty_ring(drain, &drain->slots[i], horizon_ns);
	drain->horizon_ns = MAX(drain->horizon_ns, horizon_ns);
}

static void *run(void *argument)
{
	struct drain *drain = argument;
	/* Where it is permitted: a ring must not wait for the target's turn on the CPU to end. */
	setpriority(PRIO_PROCESS, (id_t)gettid(), URGENT_NICE);
	/* A program starts its threads at once, and pollers must hear of them. */
	for (int period_ms = FIRST_PERIOD_MS;; period_ms = MIN(2 * period_ms, PERIOD_MS)) {
		struct epoll_event events[16];
		int count = epoll_wait(drain->epoll_fd, events, COUNT_OF(events), period_ms);
		for (int i = 0; i < count; i++)
			if (events[i].data.fd == drain->quit_fd)
				return NULL;
		pthread_mutex_lock(&drain->lock);
		if (drain->queued_bytes < FULL_QUEUE_BYTES)
			empty_rings(drain, clock_now_ns() - SETTLE_NS);
		pthread_mutex_unlock(&drain->lock);
		wakeup_signal(drain->ready_fd);
	}
}

static int watch(struct drain *drain, int fd)
{
	struct epoll_event event = { .events = EPOLLIN, .data.fd = fd };
	return epoll_ctl(drain->epoll_fd, EPOLL_CTL_ADD, fd, &event) == 0 ? 0 : error_code();
}

int drain_new(size_t slots, struct drain **out)
{
	struct drain *drain = calloc(1, sizeof(*drain) + slots * sizeof(struct slot));
	if (!drain)
		return -ENOMEM;
	pthread_mutex_init(&drain->lock, NULL);
	drain->count = slots;
	drain->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	drain->quit_fd = wakeup_open();
	drain->ready_fd = wakeup_open();
	int err = drain->ready_fd < 0 ? drain->ready_fd : watch(drain, drain->quit_fd);
	if (!err)
		err = thread_start(&drain->thread, "lanetop-drain", run, drain);
	drain->started = !err;
	if (err)
		drain_free(drain);
	else
		*out = drain;
	return err;
}

void drain_free(struct drain *drain)
{
	if (!drain)
		return;
	if (drain->started) {
		wakeup_signal(drain->quit_fd);
		pthread_join(drain->thread, NULL);
	}
	for (size_t i = 0; i < drain->count; i++)
		buffer_free(&drain->slots[i].queue);
	map_free(&drain->sample_types);
	file_close(&drain->epoll_fd);
	file_close(&drain->quit_fd);
	file_close(&drain->ready_fd);
	free(drain);
}

int drain_fd(const struct drain *drain)
{
	return drain->ready_fd;
}

int drain_add(struct drain *drain, size_t slot, const struct ring *ring, size_t largest_bytes,
	      bool is_spare)
{
	pthread_mutex_lock(&drain->lock);
	drain->slots[slot].ring = ring;
	drain->slots[slot].is_spare = is_spare;
	drain->slots[slot].largest_bytes = largest_bytes;
	pthread_mutex_unlock(&drain->lock);
	return watch(drain, ring->fd);
}

void drain_describe(struct drain *drain, uint64_t id, uint64_t sample_type)
{
	pthread_mutex_lock(&drain->lock);
	if (sample_type)
		map_set_number(&drain->sample_types, id, sample_type);
	else
		map_remove(&drain->sample_types, id);
	pthread_mutex_unlock(&drain->lock);
}

int64_t drain_take(struct drain *drain, struct buffer *records, bool now)
{
	wakeup_clear(drain->ready_fd);
	pthread_mutex_lock(&drain->lock);
	if (now)
		empty_rings(drain, clock_now_ns());
	for (size_t i = 0; i < drain->count; i++) {
		/* What a flood made large is given back. */
		if (records[i].failed ||
		    (records[i].capacity > 4 * MIB && records[i].size < records[i].capacity / 4))
			buffer_free(&records[i]);
		buffer_truncate(&records[i], 0);
		struct buffer emptied = records[i];
		records[i] = drain->slots[i].queue;
		drain->slots[i].queue = emptied;
	}
	drain->queued_bytes = 0;
	int64_t horizon_ns = drain->taken_ns = drain->horizon_ns;
	pthread_mutex_unlock(&drain->lock);
	return horizon_ns;
}

uint64_t drain_stacks_dropped(const struct drain *drain)
{
	return drain->stacks_dropped;
}
