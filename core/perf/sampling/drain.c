/* Copies records from the rings into one queue for each slot, on a thread of its own. */
#include "perf/sampling/drain.h"

#include <sys/epoll.h>
#include <sys/resource.h>

#include "base/map.h"
#include "base/system.h"
#include "perf/decode/capture.h"

/* Fewer bytes of samples than this can wait for the collector's next round. */
#define MANY_BYTES (2 * MIB)
/* Some programs always have a few stacks that are too deep for any copy. */
#define FEW_COPIES 8
#define URGENT_NICE (-15)
/*
 * The kernel gives a record its time before it writes the record. So records that are newer than
 * this may still be missing from other rings.
 */
#define SETTLE_NS (200 * US)
/* While rings are lent, their records also stay there until the borrower has had time for them. */
#define LENT_SETTLE_NS MS
#define SPARE_QUEUE_BYTES MIB
#define LONG_QUEUE_BYTES (24 * MIB)
#define FULL_QUEUE_BYTES (32 * MIB)
/* The queues are freed this often, since each would otherwise keep the size of its largest burst.
 */
#define TAKES_PER_RENEWAL 128

/* What can wake the thread, besides a ring of one of the streams. */
enum {
	WOKEN_TO_QUIT = STREAM_COUNT,
	WOKEN_TO_HURRY
};

struct slot {
	struct ring ring;
	enum stream stream;
	struct buffer queue;
	int64_t last_ns;
	uint64_t full_at; /* the position in the ring at which records may be missing, or 0 */
	int64_t full_until_ns;
	bool is_lent;
};

struct drain {
	const id_list *cpus;
	pthread_t thread;
	bool started;
	int epoll_fd, quit_fd, ready_fd, hurry_fd;
	/* A change of `sample_types` takes both locks, so a reader needs either one. */
	pthread_mutex_t types_lock;
	struct stack_tops tops;

	pthread_mutex_t lock;    /* guards all of the members below */
	struct map sample_types; /* by id, for the events that copy stacks */
	size_t queued_bytes;
	bool has_dropped_stacks, has_lent_rings;
	size_t other_records, unsure_copies; /* in the queues; see BACKLOG_URGENT */
	int64_t horizon_ns, taken_ns;
	uint64_t takes;
	uint64_t unwrapped[RING_LARGEST_RECORD_BYTES / sizeof(uint64_t)];
	size_t count;
	struct slot slots[];
};

/*
 * In the ring, a copy of the stack always has the size that was asked for. This keeps only the part
 * that the thread uses, or else that the kernel has filled. The stack is the record's last field.
 */
static void queue_shortened(struct drain *drain, struct slot *slot,
			    const struct perf_event_header *header, const struct sample *sample)
{
	struct memory stack = { sample_stack_pointer(sample), sample->stack, sample->stack_bytes };
	size_t needed_bytes =
		stack_tops_needed_bytes(&drain->tops, record_origin(header).tid, stack);
	drain->unsure_copies += !needed_bytes;
	uint64_t used_bytes = (needed_bytes ? needed_bytes : stack.size_bytes) & ~(uint64_t)7;
	if (drain->queued_bytes > LONG_QUEUE_BYTES) {
		used_bytes = 0;
		drain->has_dropped_stacks = true;
	}
	size_t head_bytes = (size_t)(sample->stack - (const uint8_t *)header);
	size_t size_bytes = head_bytes + (used_bytes ? used_bytes + sizeof(used_bytes) : 0);
	char *copy = buffer_extend(&slot->queue, size_bytes);
	drain->queued_bytes += size_bytes;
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
	if (sample_type) {
		struct perf_event_attr attr = { .sample_type = sample_type,
						.sample_regs_user = arch_native.perf_mask };
		struct sample sample;
		if (record_decode_sample(header, &attr, &sample) && sample.stack) {
			queue_shortened(drain, slot, header, &sample);
			return;
		}
	}
	buffer_add(&slot->queue, header, header->size);
	drain->queued_bytes += header->size;
	drain->other_records += header->type != PERF_RECORD_SAMPLE;
}

/*
 * The kernel reports a loss only after it is over, but plugins that follow states need to know when
 * it began.
 */
static void queue_full_mark(struct drain *drain, struct slot *slot, uint64_t position)
{
	if (!slot->full_at || position < slot->full_at)
		return;
	struct ring_full_record mark = { { RECORD_RING_FULL, 0, sizeof(mark) },
					 slot->full_until_ns,
					 { .time_ns = slot->last_ns } };
	queue_record(drain, slot, &mark.header, 0);
	slot->full_at = 0;
}

/* Records after the horizon stay in the ring, so the whole queue can always be merged. */
static void empty_ring(struct drain *drain, struct slot *slot, int64_t horizon_ns)
{
	/* A ring that has less room than its stream's largest record may have dropped one. */
	static const size_t largest_bytes[STREAM_COUNT] = { [STREAM_EVENTS] = 512,
							    [STREAM_SAMPLES] = 64 * KIB,
							    [STREAM_SPARE] = 64 * KIB,
							    [STREAM_TASKS] = 1024 };
	const struct ring *ring = &slot->ring;
	uint64_t start = *ring->tail;
	uint64_t head = __atomic_load_n(ring->head, __ATOMIC_ACQUIRE);
	uint64_t tail = start;
	while (tail < head) {
		const struct perf_event_header *header =
			ring_record_at(ring, tail, drain->unwrapped);
		if (!header)
			break;
		ring_prefetch_after(ring, tail, header->size);
		struct record_origin origin = record_origin(header);
		if (origin.time_ns > horizon_ns)
			break;
		/* Samples that were left behind in a spare ring are too old to be merged. */
		if (slot->stream != STREAM_SPARE || origin.time_ns >= drain->taken_ns ||
		    header->type != PERF_RECORD_SAMPLE)
			queue_record(drain, slot, header, origin.id);
		slot->last_ns = origin.time_ns;
		tail += ring->prefix_bytes + MAX(header->size, sizeof(*header));
		queue_full_mark(drain, slot, tail);
	}
	head = __atomic_load_n(ring->head, __ATOMIC_ACQUIRE);
	__atomic_store_n(ring->tail, tail, __ATOMIC_RELEASE);
	if (head - start + MIN(largest_bytes[slot->stream], ring->size_bytes / 4) >
	    ring->size_bytes) {
		slot->full_at = slot->full_at ? slot->full_at : head;
		slot->full_until_ns = clock_now_ns();
		queue_full_mark(drain, slot, tail);
	}
}

/* A spare ring gets little room in the queue, and is left to overflow. */
static bool has_room(const struct drain *drain, const struct slot *slot)
{
	return slot->stream != STREAM_SPARE ||
	       (slot->queue.size < SPARE_QUEUE_BYTES && drain->queued_bytes < LONG_QUEUE_BYTES / 2);
}

static void empty_rings(struct drain *drain, bool now)
{
	if (!now && drain->queued_bytes >= FULL_QUEUE_BYTES)
		return;
	int64_t settle_ns = drain->has_lent_rings ? LENT_SETTLE_NS : SETTLE_NS;
	int64_t horizon_ns = clock_now_ns() - (now ? 0 : settle_ns);
	for (size_t i = 0; i < drain->count; i++)
		if (drain->slots[i].ring.data && has_room(drain, &drain->slots[i]))
			empty_ring(drain, &drain->slots[i], horizon_ns);
	drain->horizon_ns = MAX(drain->horizon_ns, horizon_ns);
}

static void *run(void *argument)
{
	struct drain *drain = argument;
	/* With this priority, a full ring need not wait for the end of the target's time slice. */
	setpriority(PRIO_PROCESS, (id_t)gettid(), URGENT_NICE);
	for (;;) {
		struct epoll_event events[16];
		int count = epoll_wait(drain->epoll_fd, events, COUNT_OF(events), -1);
		bool can_wait = true;
		for (int i = 0; i < count; i++) {
			if (events[i].data.u32 == WOKEN_TO_QUIT)
				return NULL;
			if (events[i].data.u32 == WOKEN_TO_HURRY)
				wakeup_clear(drain->hurry_fd);
			can_wait &= events[i].data.u32 == STREAM_SAMPLES;
		}
		pthread_mutex_lock(&drain->lock);
		empty_rings(drain, false);
		can_wait &= drain->queued_bytes < MANY_BYTES;
		pthread_mutex_unlock(&drain->lock);
		if (!can_wait)
			wakeup_signal(drain->ready_fd);
	}
}

/* A BPF ring is readable while it has any record at all, so only its wake-ups count. */
static int watch(struct drain *drain, int fd, uint32_t cause)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLET, .data.u32 = cause };
	return epoll_ctl(drain->epoll_fd, EPOLL_CTL_ADD, fd, &event) == 0 ? 0 : error_code();
}

int drain_new(const id_list *cpus, struct drain **out)
{
	size_t slots = STREAM_COUNT * cpus->count;
	struct drain *drain = calloc(1, sizeof(*drain) + slots * sizeof(struct slot));
	if (!drain)
		return -ENOMEM;
	pthread_mutex_init(&drain->lock, NULL);
	pthread_mutex_init(&drain->types_lock, NULL);
	drain->cpus = cpus;
	drain->count = slots;
	drain->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	drain->quit_fd = wakeup_open();
	drain->ready_fd = wakeup_open();
	drain->hurry_fd = wakeup_open();
	int err =
		drain->ready_fd < 0 ? drain->ready_fd : watch(drain, drain->quit_fd, WOKEN_TO_QUIT);
	if (!err)
		err = watch(drain, drain->hurry_fd, WOKEN_TO_HURRY);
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
	for (size_t i = 0; i < drain->count; i++) {
		ring_close(&drain->slots[i].ring);
		buffer_free(&drain->slots[i].queue);
	}
	map_free(&drain->sample_types);
	file_close(&drain->epoll_fd);
	file_close(&drain->quit_fd);
	file_close(&drain->ready_fd);
	file_close(&drain->hurry_fd);
	free(drain);
}

int drain_fd(const struct drain *drain)
{
	return drain->ready_fd;
}

static int open_ring(struct drain *drain, enum stream stream, size_t cpu_index, size_t size_bytes)
{
	struct ring ring;
	int err = stream == STREAM_BPF
			  ? ring_open_for_bpf(&ring, size_bytes)
			  : ring_open(&ring, drain->cpus->items[cpu_index], size_bytes);
	if (err)
		return err;
	pthread_mutex_lock(&drain->lock);
	drain->slots[SLOT_OF(stream, cpu_index)].ring = ring;
	drain->slots[SLOT_OF(stream, cpu_index)].stream = stream_of_slot(stream);
	pthread_mutex_unlock(&drain->lock);
	return watch(drain, ring.fd, stream);
}

ssize_t drain_open_rings(struct drain *drain, enum stream stream)
{
	size_t size_bytes = ring_budget_bytes(stream_of_slot(stream), drain->cpus->count);
	for (size_t i = 0; i < drain->cpus->count; i++) {
		const struct ring *ring = &drain->slots[SLOT_OF(stream, i)].ring;
		int err = ring->data ? 0 : open_ring(drain, stream, i, size_bytes);
		if (err)
			return err;
		size_bytes = MIN(size_bytes, ring->size_bytes);
	}
	return (ssize_t)size_bytes;
}

int drain_ring_fd(const struct drain *drain, size_t slot)
{
	return drain->slots[slot].ring.fd;
}

void drain_describe(struct drain *drain, uint64_t id, uint64_t sample_type)
{
	pthread_mutex_lock(&drain->lock);
	pthread_mutex_lock(&drain->types_lock);
	if (sample_type)
		map_set_number(&drain->sample_types, id, sample_type);
	else
		map_remove(&drain->sample_types, id);
	pthread_mutex_unlock(&drain->types_lock);
	pthread_mutex_unlock(&drain->lock);
}

uint64_t drain_sample_type(struct drain *drain, uint64_t id)
{
	pthread_mutex_lock(&drain->types_lock);
	uint64_t sample_type = map_number(&drain->sample_types, id);
	pthread_mutex_unlock(&drain->types_lock);
	return sample_type;
}

struct stack_tops *drain_stack_tops(struct drain *drain)
{
	return &drain->tops;
}

struct ring drain_lend_ring(struct drain *drain, size_t slot)
{
	struct slot *lent = &drain->slots[slot];
	pthread_mutex_lock(&drain->lock);
	lent->is_lent = lent->ring.data &&
			epoll_ctl(drain->epoll_fd, EPOLL_CTL_DEL, lent->ring.fd, NULL) == 0;
	drain->has_lent_rings = true;
	pthread_mutex_unlock(&drain->lock);
	return lent->ring;
}

void drain_take_rings_back(struct drain *drain)
{
	pthread_mutex_lock(&drain->lock);
	for (struct slot *slot = drain->slots; slot < drain->slots + drain->count; slot++)
		slot->is_lent = slot->is_lent && watch(drain, slot->ring.fd, slot->stream) != 0;
	drain->has_lent_rings = false;
	pthread_mutex_unlock(&drain->lock);
}

void drain_hurry(struct drain *drain)
{
	wakeup_signal(drain->hurry_fd);
}

enum backlog drain_backlog(struct drain *drain)
{
	pthread_mutex_lock(&drain->lock);
	empty_rings(drain, false);
	bool is_urgent = drain->other_records || drain->unsure_copies > FEW_COPIES;
	enum backlog backlog = is_urgent                               ? BACKLOG_URGENT
			       : drain->queued_bytes >= MANY_BYTES / 2 ? BACKLOG_LARGE
								       : BACKLOG_SMALL;
	pthread_mutex_unlock(&drain->lock);
	return backlog;
}

int64_t drain_take(struct drain *drain, struct buffer *records, bool now, bool *has_dropped_stacks)
{
	wakeup_clear(drain->ready_fd);
	pthread_mutex_lock(&drain->lock);
	empty_rings(drain, now);
	/* Each slot has two buffers, which take turns. */
	bool renews = (++drain->takes + 2) % TAKES_PER_RENEWAL < 2;
	for (size_t i = 0; i < drain->count; i++) {
		if (renews || records[i].failed)
			buffer_free(&records[i]);
		buffer_truncate(&records[i], 0);
		struct buffer emptied = records[i];
		records[i] = drain->slots[i].queue;
		drain->slots[i].queue = emptied;
	}
	drain->queued_bytes = drain->other_records = drain->unsure_copies = 0;
	*has_dropped_stacks = drain->has_dropped_stacks;
	int64_t horizon_ns = drain->taken_ns = drain->horizon_ns;
	pthread_mutex_unlock(&drain->lock);
	return horizon_ns;
}
