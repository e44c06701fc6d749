/* Sizes and maps the ring buffers. */
#include "perf/sampling/ring.h"

#include <linux/capability.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/bpf/bpf.h"
#include "base/system.h"
#include "perf/events/attributes.h"
#include "target/permission.h"

/* Rings are locked memory, so each is made smaller on a machine with many CPUs. */
#define ALL_RINGS_BYTES (256 * MIB)
#define LEAST_BYTES_PER_CPU (2 * MIB)

size_t ring_budget_bytes(enum stream stream, size_t cpus)
{
	static const struct {
		size_t most_bytes, percent;
	} shares[STREAM_COUNT] = { [STREAM_SAMPLES] = { 4 * MIB, 55 },
				   [STREAM_EVENTS] = { 4 * MIB, 27 },
				   [STREAM_SPARE] = { 2 * MIB, 12 },
				   [STREAM_TASKS] = { 256 * KIB, 13 } };
	size_t size_bytes = shares[stream].most_bytes;
	size_t each_bytes = MAX(ALL_RINGS_BYTES / cpus, LEAST_BYTES_PER_CPU);
	size_t free_kib = (size_t)file_read_integer("/proc/sys/kernel/perf_event_mlock_kb", 516);
	struct rlimit limit;
	/* The kernel ignores the limit if perf_event_paranoid is -1, as on newer phones. */
	if (!permission_has_capability(CAP_IPC_LOCK) && permission_paranoid() != -1 &&
	    getrlimit(RLIMIT_MEMLOCK, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
		each_bytes = MIN(each_bytes, free_kib * KIB + limit.rlim_cur / cpus);
	while (size_bytes > each_bytes / 100 * shares[stream].percent &&
	       size_bytes > (size_t)getpagesize())
		size_bytes /= 2;
	return size_bytes;
}

/* The ring belongs to an event of its own, so that it outlives all threads of the target. */
int ring_open(struct ring *ring, int cpu, size_t size_bytes)
{
	size_t page_bytes = (size_t)getpagesize();
	struct perf_event_attr attr = attr_dummy();
	attr.watermark = 1;
	attr.wakeup_watermark = (uint32_t)(size_bytes / 3);
	int fd = attr_open_idle(&attr, cpu);
	if (fd < 0)
		return fd;
	struct perf_event_mmap_page *page =
		mmap(NULL, page_bytes + size_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (page != MAP_FAILED) {
		*ring = (struct ring){ fd, (char *)page + page_bytes, size_bytes, &page->data_head,
				       .tail = &page->data_tail };
		return 0;
	}
	int err = error_code();
	close(fd);
	bool may_halve = (err == -EPERM || err == -ENOMEM) && size_bytes > page_bytes;
	return may_halve ? ring_open(ring, cpu, size_bytes / 2) : err;
}

/* The first page has the tail, and is the only one that we may write. The second has the head. */
int ring_open_for_bpf(struct ring *ring, size_t size_bytes)
{
	size_t page_bytes = (size_t)getpagesize();
	int fd = bpf_map_create(BPF_MAP_TYPE_RINGBUF, NULL, 0, 0, (uint32_t)size_bytes, NULL);
	if (fd < 0)
		return fd;
	char *tail = mmap(NULL, page_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	char *head =
		mmap(NULL, page_bytes + size_bytes, PROT_READ, MAP_SHARED, fd, (off_t)page_bytes);
	if (tail != MAP_FAILED && head != MAP_FAILED) {
		*ring = (struct ring){ fd,
				       head + page_bytes,
				       size_bytes,
				       (__u64 *)head,
				       (__u64 *)tail,
				       BPF_RINGBUF_HDR_SZ };
		return 0;
	}
	if (tail != MAP_FAILED)
		munmap(tail, page_bytes);
	if (head != MAP_FAILED)
		munmap(head, page_bytes + size_bytes);
	close(fd);
	return -ENOMEM;
}

void ring_close(struct ring *ring)
{
	size_t page_bytes = (size_t)getpagesize();
	if (!ring->data)
		return;
	munmap((char *)ring->data - page_bytes, page_bytes + ring->size_bytes);
	if (ring->prefix_bytes)
		munmap(ring->tail, page_bytes);
	close(ring->fd);
	ring->data = NULL;
}

const struct perf_event_header *ring_record_at(const struct ring *ring, uint64_t position,
					       void *room)
{
	const uint32_t *prefix =
		(const uint32_t *)(ring->data + (position & (ring->size_bytes - 1)));
	if (ring->prefix_bytes && __atomic_load_n(prefix, __ATOMIC_ACQUIRE) & BPF_RINGBUF_BUSY_BIT)
		return NULL;
	size_t offset = (position + ring->prefix_bytes) & (ring->size_bytes - 1);
	const struct perf_event_header *header =
		(const struct perf_event_header *)(ring->data + offset);
	size_t size_bytes = MIN(header->size, ring->size_bytes);
	size_t first_bytes = ring->size_bytes - offset;
	if (size_bytes <= first_bytes)
		return header;
	memcpy(room, header, first_bytes);
	memcpy((char *)room + first_bytes, ring->data, size_bytes - first_bytes);
	return room;
}
